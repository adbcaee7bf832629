package dev.treadle.internal.sched;

import static dev.treadle.stress.Interleavings.explore;
import static dev.treadle.stress.Interleavings.race;
import static dev.treadle.stress.Interleavings.shared;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;

/** Every interleaving that Lincheck finds, of the owner and two thieves on a ring of four. */
class RunQueueLincheckTest {
    private static final int SCHEDULES = 200;

    private static RunQueue<Integer> queue(List<Integer> overflow) {
        return shared(new RunQueue<>(
                0,
                4,
                Integer[]::new,
                (batch, count) -> overflow.addAll(Arrays.asList(batch).subList(0, count)),
                new QueueListener<>() {}));
    }

    @Test
    void q1q3s2EachItemIsTakenExactlyOnce() {
        explore(SCHEDULES, () -> {
            var ownersShare = new ArrayList<Integer>();
            RunQueue<Integer> victim = queue(ownersShare);
            for (int item = 0; item < 3; item++) victim.push(item);
            List<List<Integer>> loot = List.of(new ArrayList<>(), new ArrayList<>());
            race(
                    () -> {
                        victim.pushNext(3);
                        victim.pushNext(4);
                        victim.push(5);
                        ownersShare.add(victim.poll());
                        victim.push(6);
                        ownersShare.add(victim.pollNext());
                    },
                    () -> steal(victim, loot.get(0)),
                    () -> steal(victim, loot.get(1)));
            drain(victim, ownersShare);
            loot.forEach(ownersShare::addAll);
            ownersShare.removeIf(Objects::isNull);
            Collections.sort(ownersShare);
            if (!ownersShare.equals(List.of(0, 1, 2, 3, 4, 5, 6))) throw new AssertionError(ownersShare);
        });
    }

    @Test
    void q7AQueueThatAlwaysHoldsAnItemNeverLooksEmpty() {
        explore(SCHEDULES, () -> {
            RunQueue<Integer> queue = queue(new ArrayList<>());
            queue.pushNext(1);
            boolean[] lookedEmpty = {false};
            race(
                    () -> {
                        queue.pushNext(2);
                        var _ = queue.pollNext();
                    },
                    () -> lookedEmpty[0] = queue.isEmpty());
            if (lookedEmpty[0]) throw new AssertionError("it looked empty");
        });
    }

    private static void steal(RunQueue<Integer> victim, List<Integer> loot) {
        RunQueue<Integer> own = queue(loot);
        loot.add(victim.stealInto(own));
        loot.add(victim.pollNext());
        drain(own, loot);
    }

    private static void drain(RunQueue<Integer> queue, List<Integer> into) {
        for (Integer item = queue.poll(); item != null; item = queue.poll()) into.add(item);
    }
}

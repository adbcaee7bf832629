package dev.treadle.internal.sched;

import static dev.treadle.stress.Interleavings.check;
import static dev.treadle.stress.Interleavings.explore;
import static dev.treadle.stress.Interleavings.race;
import static dev.treadle.stress.Interleavings.shared;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Pushes to the inbox race with the takers that use the lock, and with those that do not. */
class GlobalQueueLincheckTest {
    private static final int SCHEDULES = 300;

    private static final class Item extends IntrusiveQueue.Node<Item> {}

    private static GlobalQueue<Item> queue() {
        return shared(new GlobalQueue<>(new QueueListener<>() {}));
    }

    @Test
    void q1AnItemThatComesBackOnTopOfAnotherLosesNeither() {
        explore(SCHEDULES, () -> {
            GlobalQueue<Item> queue = queue();
            Item first = shared(new Item());
            Item second = shared(new Item());
            queue.push(first);
            var taken = new ArrayList<Item>();
            race(() -> takeOne(queue, taken), () -> {
                Item own = queue.poll();
                queue.push(second);
                if (own != null) queue.push(own);
            });
            while (!queue.isEmpty()) check(takeOne(queue, taken), "what is counted can be taken");
            check(taken.size() == 2 && taken.containsAll(List.of(first, second)), "each item is taken once");
        });
    }

    @Test
    void q1OneProducersItemsLeaveInOrder() {
        explore(SCHEDULES, () -> {
            GlobalQueue<Item> queue = queue();
            List<Item> items = List.of(shared(new Item()), shared(new Item()));
            var taken = new ArrayList<Item>();
            queue.push(items.getFirst());
            race(
                    () -> {
                        var _ = queue.list();
                    },
                    () -> {
                        queue.push(items.getLast());
                        check(takeOne(queue, taken) && takeOne(queue, taken), "it never looks empty while items move");
                    });
            check(taken.equals(items), "first in, first out");
        });
    }

    @Test
    void q1AStalledPusherHidesNoOtherItem() {
        explore(SCHEDULES, () -> {
            GlobalQueue<Item> queue = queue();
            Item stalled = shared(new Item());
            Item own = shared(new Item());
            var taken = new ArrayList<Item>();
            race(() -> queue.push(stalled), () -> {
                queue.push(own);
                while (!taken.contains(own)) check(takeOne(queue, taken), "a finished push can be taken");
            });
        });
    }

    private static boolean takeOne(GlobalQueue<Item> queue, List<Item> into) {
        Item item = queue.poll();
        return item != null && into.add(item);
    }
}

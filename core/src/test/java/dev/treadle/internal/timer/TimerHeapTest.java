package dev.treadle.internal.timer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimerHeapTest {
    private final TimerBatch batch = new TimerBatch();

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void t1FiresAsASortedModelDoes(int seed) {
        var random = new Random(seed);
        var heap = new TimerHeap();
        var model = new TreeMap<Long, Timer>();
        var fired = new ArrayList<Long>();
        for (long now = 0; now < 1_000_000; now += random.nextInt(100)) {
            long deadline = now + random.nextInt(20_000);
            if (!model.containsKey(deadline)) {
                model.put(deadline, new Timer(deadline, () -> fired.add(deadline)));
                assertThat(heap.add(model.get(deadline))).isTrue();
            }
            Long victim = random.nextBoolean() ? model.ceilingKey(now + random.nextInt(20_000)) : null;
            if (victim != null) assertThat(model.remove(victim).cancel()).isTrue();
            while (heap.runDue(now, batch) > 0) {}
            assertThat(fired).isEqualTo(List.copyOf(model.headMap(now, true).keySet()));
            model.headMap(now, true).clear();
            fired.clear();
        }
    }

    @Test
    void anActionThatThrowsLosesNoOtherOfItsBatch() {
        var heap = new TimerHeap();
        var fired = new ArrayList<Integer>();
        for (int i = 0; i < 5; i++) {
            int number = i;
            heap.add(new Timer(i, () -> {
                fired.add(number);
                if (number % 2 == 1) throw new OutOfMemoryError();
            }));
        }
        assertThatThrownBy(() -> heap.runDue(5, batch)).isInstanceOf(OutOfMemoryError.class);
        assertThat(fired).containsExactly(0, 1, 2, 3, 4);
    }
}

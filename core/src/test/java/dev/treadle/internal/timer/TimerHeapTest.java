package dev.treadle.internal.timer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimerHeapTest {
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
            heap.runDue(now, Integer.MAX_VALUE);
            assertThat(fired).isEqualTo(List.copyOf(model.headMap(now, true).keySet()));
            model.headMap(now, true).clear();
            fired.clear();
        }
    }
}

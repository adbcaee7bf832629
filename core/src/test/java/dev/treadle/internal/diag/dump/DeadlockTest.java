package dev.treadle.internal.diag.dump;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.diag.dump.Dependency.Kind;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DeadlockTest {
    private final Thread first = new Thread("first");
    private final Thread second = new Thread("second");
    private final Thread third = new Thread("third");
    private final Map<Thread, Dependency> edges = new LinkedHashMap<>();

    @Test
    void oneFreeWorkerBreaksACycleThroughAnExecutor() {
        waits(first, Kind.EXECUTOR, first, second);
        assertThat(Deadlock.in(edges)).isEmpty();
        waits(second, Kind.LOCK, third);
        assertThat(Deadlock.in(edges)).isEmpty();
        waits(third, Kind.JOIN, first);
        assertThat(Deadlock.in(edges).getFirst().members()).containsOnlyKeys(first, second, third);
    }

    @Test
    void oneFreeReaderDoesNotHelpAWriter() {
        waits(first, Kind.READERS, first, second);
        assertThat(Deadlock.in(edges).getFirst().members()).containsOnlyKeys(first);
    }

    @Test
    void thoseBehindACycleAreCountedAndAreNoMembers() {
        Thread last = third;
        for (int i = 0; i < 10_000; i++) {
            var next = new Thread("behind");
            waits(next, Kind.JOIN, last);
            last = next;
        }
        waits(third, Kind.LOCK, first);
        waits(first, Kind.LOCK, second);
        waits(second, Kind.LOCK, first);
        assertThat(Deadlock.in(edges)).singleElement().satisfies(deadlock -> {
            assertThat(deadlock.members()).containsOnlyKeys(first, second);
            assertThat(deadlock.behind()).isEqualTo(10_001);
        });
    }

    private void waits(Thread waiter, Kind kind, Thread... others) {
        edges.put(waiter, new Dependency(kind, "", List.of(others), true));
    }
}

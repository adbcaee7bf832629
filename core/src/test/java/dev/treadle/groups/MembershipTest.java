package dev.treadle.groups;

import static dev.treadle.groups.Load.newGroup;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.Channel;
import dev.treadle.Context;
import dev.treadle.Go;
import dev.treadle.Scheduler;
import dev.treadle.SchedulingGroup;
import dev.treadle.Task;
import dev.treadle.diagnostics.GroupStats;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.time.ChannelTimer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who is in which group, and what their accounts say. */
@ConcurrentTest
class MembershipTest {
    private static final Duration WORK = Duration.ofMillis(20);
    private static final Duration WAIT = Duration.ofMillis(300);

    @AutoClose
    private final Scheduler scheduler = Scheduler.builder().maxProcs(2).build();

    private final SchedulingGroup outer = newGroup(100);
    private final SchedulingGroup inner = newGroup(100);
    private final Channel<Optional<SchedulingGroup>> seen = Channel.buffered(1);
    private final Task<RuntimeException> report = () -> seen.send(SchedulingGroup.current());

    /** A wait in a class's initializer holds the OS thread. */
    private static final class Pinning {
        static {
            for (long end = System.nanoTime() + WAIT.toNanos(); System.nanoTime() < end; )
                LockSupport.parkNanos(end - System.nanoTime());
        }

        static void block() {}
    }

    private static void work() {
        Load.compute(WORK.toNanos() / 1000);
    }

    private void run(boolean inGoroutine, Task<Exception> body) throws Exception {
        if (inGoroutine) scheduler.run(body);
        else body.run();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void entriesNestAndChildrenInherit(boolean inGoroutine) throws Exception {
        run(inGoroutine, () -> {
            try (var _ = outer.enter()) {
                try (var entry = inner.enter();
                        var _ = inner.enter()) {
                    assertThat(entry.group()).isSameAs(SchedulingGroup.named(inner.name()));
                    scheduler.go(() -> Go.go(report));
                    assertThat(seen.receive()).contains(inner);
                }
                assertThat(SchedulingGroup.current()).contains(outer);
                scheduler.threadFactory().newThread(report::run).start();
                assertThat(seen.receive()).contains(outer);
            }
            assertThat(SchedulingGroup.current()).isEmpty();
            scheduler.go(report);
            assertThat(seen.receive()).isEmpty();
        });
    }

    @Test
    void aChildKeepsItsGroupForLife() {
        Channel<String> gate = Channel.unbuffered();
        Load.start(scheduler, outer, () -> {
            inner.enter().close();
            gate.receive();
            report.run();
        });
        Await.until(() -> outer.stats().goroutines() == 1);
        gate.send("go");
        assertThat(seen.receive()).contains(outer);
        scheduler.close();
        assertThat(outer.stats().goroutines()).isZero();
        assertThat(inner.stats().goroutines()).isZero();
    }

    @Test
    void aCallbackRunsInTheGroupThatAskedForIt() {
        scheduler.run(() -> {
            try (var context = Context.background().withCancel()) {
                try (var _ = outer.enter()) {
                    var _ = ChannelTimer.afterFunc(Duration.ofMillis(1), report);
                    ChannelTimer.afterFunc(Duration.ofHours(1), report).stop();
                    var _ = context.afterFunc(report);
                }
                assertThat(seen.receive()).contains(outer);
                try (var _ = inner.enter()) {
                    context.cancel();
                }
                assertThat(seen.receive()).contains(outer);
            }
        });
        scheduler.close();
        assertThat(outer.stats().goroutines()).isZero();
    }

    @Test
    void aGoroutineThatIsRefusedOrLeavesAnEntryOpenIsNotCountedForEver() {
        scheduler.run(() -> assertThat(outer.enter().isMeasured()).isTrue());
        scheduler.close();
        assertThatThrownBy(() -> Load.start(scheduler, outer, report)).isInstanceOf(RejectedExecutionException.class);
        assertThat(outer.stats().goroutines()).isZero();
    }

    @Test
    void badNamesAndWeightsFailAtOnce() {
        assertThatNullPointerException().isThrownBy(() -> SchedulingGroup.named(null));
        for (String name : new String[] {"", " \t\n", "x".repeat(201)})
            assertThatIllegalArgumentException().isThrownBy(() -> SchedulingGroup.named(name));
        for (int weight : new int[] {0, -1, 10_001})
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> outer.setWeight(weight))
                    .withMessageContaining("1 to 10000");
        assertThat(outer.weight()).isEqualTo(100);
        assertThat(SchedulingGroup.named("x".repeat(200)).weight()).isEqualTo(100);
        assertThat(SchedulingGroup.named("a\nb\033")).hasToString("a\\x0ab\\x1b");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWrongCloseIsAnErrorThatChangesNothing(boolean inGoroutine) throws Exception {
        run(inGoroutine, () -> {
            var first = outer.enter();
            var second = inner.enter();
            assertThatIllegalStateException().isThrownBy(first::close).withMessageContaining("must be closed first");
            assertThatThrownBy(() -> scheduler.go(second::close).join()).hasCauseInstanceOf(WrongThreadException.class);
            assertThat(SchedulingGroup.current()).contains(inner);
            second.close();
            try (var _ = inner.enter()) {
                assertThatIllegalStateException().isThrownBy(second::close).withMessageContaining("closed already");
                assertThat(SchedulingGroup.current()).contains(inner);
            }
            assertThat(outer.stats().goroutines()).isEqualTo(inGoroutine ? 1 : 0);
            first.close();
            assertThat(SchedulingGroup.current()).isEmpty();
        });
        scheduler.close();
        assertThat(outer.stats().goroutines()).isZero();
        assertThat(inner.stats().goroutines()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onAnotherKindOfThreadEnteringMeasuresNothing(boolean virtual) throws Exception {
        var task = new FutureTask<>(() -> {
            try (var entry = outer.enter()) {
                work();
                report.run();
                return entry;
            }
        });
        (virtual ? Thread.ofVirtual() : Thread.ofPlatform()).start(task);
        SchedulingGroup.Entry entry = task.get();
        assertThat(seen.receive()).contains(outer);
        assertThat(entry.isMeasured()).isFalse();
        assertThat(entry.cpuTime()).isZero();
        assertThat(entry.runnableTime()).isZero();
        assertThat(entry.toString()).contains("not measured");
        assertThat(outer.stats().cpuTime()).isZero();
    }

    @Test
    void cpuTimeSurvivesParksAndLeavesOutWaitsAndBlockingCalls() {
        scheduler.run(() -> {
            try (var entry = outer.enter()) {
                for (int i = 0; i < 20; i++) {
                    Load.compute(1000);
                    Go.sleep(Duration.ofMillis(1));
                }
                Duration before = entry.cpuTime();
                assertThat(before).isGreaterThan(WORK.dividedBy(2));
                Pinning.block();
                Go.sleep(WAIT);
                assertThat(entry.cpuTime().minus(before)).isLessThan(WAIT.dividedBy(2));
            }
        });
    }

    @Test
    void anEntryCountsNestedWorkAndAGroupOnlyItsOwn() {
        Channel<SchedulingGroup.Entry> entries = Channel.buffered(2);
        scheduler.run(() -> {
            try (var whole = outer.enter()) {
                work();
                try (var part = inner.enter()) {
                    work();
                    entries.send(whole);
                    entries.send(part);
                }
            }
            work();
        });
        scheduler.close();
        Duration whole = entries.receive().cpuTime();
        Duration part = entries.receive().cpuTime();
        GroupStats ofOuter = outer.stats();
        assertThat(part).isGreaterThan(WORK.dividedBy(2));
        assertThat(whole.minus(part)).isGreaterThan(WORK.dividedBy(2));
        assertThat(inner.stats().cpuTime()).isCloseTo(part, WORK.dividedBy(4));
        assertThat(ofOuter.cpuTime()).isCloseTo(whole.minus(part), WORK.dividedBy(4));
    }

    @Test
    void anotherThreadSeesTheTimeOfATurnThatHasNotEnded() {
        try (var _ = new Load(scheduler, outer, Load.Kind.LONG, 1)) {
            Await.until(() -> outer.stats().cpuTime().compareTo(WORK) > 0);
            assertThat(outer.stats().goroutines()).isOne();
        }
    }
}

package dev.treadle.kit;

import static dev.treadle.Go.go;
import static dev.treadle.kit.Failures.expect;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.Channel;
import dev.treadle.Context;
import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.GoroutineFailedException;
import dev.treadle.Task;
import dev.treadle.junit.Bubble;
import dev.treadle.junit.Explorer;
import dev.treadle.junit.LeakCheck;
import dev.treadle.junit.NoLeaks;
import dev.treadle.junit.ScheduleFailure.Kind;
import dev.treadle.junit.VirtualTime;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.ConcurrentTest;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Which ends of a goroutine fail a test, and what a test inherits from its caller. */
@ConcurrentTest
class ExpectedEndsIT {
    private final IOException disk = new IOException("disk");
    private final Task<IOException> failing = () -> {
        throw disk;
    };

    enum Runner {
        BUBBLE,
        EXPLORER,
        LEAK_CHECK;

        void run(Task<RuntimeException> test) {
            switch (this) {
                case BUBBLE -> Bubble.run(test);
                case EXPLORER -> new Explorer().seeds(30).run(test);
                case LEAK_CHECK -> LeakCheck.run(Duration.ofSeconds(20), test);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aGoroutineMayEndByItsContext(Runner runner) {
        runner.run(() -> {
            Channel<String> jobs = Channel.unbuffered();
            try (var context = Context.background().withCancel()) {
                go(() -> jobs.receive(context));
                Thread.startVirtualThread(() -> jobs.receive(context));
            }
            try (var context = Context.background().withTimeout(Duration.ofMillis(1))) {
                Goroutine worker = go(() -> jobs.receive(context));
                assertThatThrownBy(worker::join).hasMessageContaining("deadline exceeded");
            }
        });
    }

    @ParameterizedTest
    @EnumSource
    void aFailureThatTheTestCatchesIsTheTestsToJudge(Runner runner) {
        var later = new IllegalStateException("later");
        runner.run(() -> {
            Goroutine worker = go(failing);
            var group = new WaitGroup();
            group.go(failing);
            group.go(() -> {
                throw later;
            });
            Go.sleep(Duration.ofMillis(1));
            assertThatThrownBy(worker::join).hasCause(disk);
            assertThatThrownBy(group::await)
                    .satisfies(e -> assertThat(new Throwable[] {e.getCause(), e.getSuppressed()[0]})
                            .containsExactlyInAnyOrder(disk, later));
        });
    }

    @ParameterizedTest
    @EnumSource
    void aFailureThatNobodyAsksForOrCatchesFailsTheTest(Runner runner) {
        assertUncaught(runner, () -> go(failing));
        assertUncaught(runner, () -> new WaitGroup().go(failing));
        assertUncaught(runner, () -> go(failing).join());
        assertUncaught(runner, () -> {
            var group = new WaitGroup();
            group.go(failing);
            assertThatThrownBy(group::await).isInstanceOf(GoroutineFailedException.class);
            group.go(failing); // The same exception, but this time nobody is told.
        });
    }

    @Test
    void aFailureIsBlamedForTheWaitThatItLeavesUnanswered() {
        Task<RuntimeException> stuck = () -> {
            go(failing);
            Channel.unbuffered().receive();
        };
        assertUncaught(Runner.BUBBLE, stuck);
        assertThat(expect(Kind.UNCAUGHT_EXCEPTION, () -> LeakCheck.run(Duration.ofMillis(10), stuck)))
                .hasCause(disk);
    }

    @Test
    void laterFailuresDoNotExtendThatWait() {
        Task<InterruptedException> retries = () -> {
            while (true) {
                go(failing);
                Thread.sleep(1);
            }
        };
        assertThat(expect(Kind.UNCAUGHT_EXCEPTION, () -> LeakCheck.run(Duration.ofMillis(30), retries)))
                .hasCause(disk);
    }

    @Test
    @VirtualTime
    void anAnnotatedTestMayCatchAFailure() {
        assertThatThrownBy(go(failing)::join).hasCause(disk);
    }

    @Test
    @NoLeaks(patienceMillis = 20_000)
    void soMayOneInRealTime() {
        assertThatThrownBy(go(failing)::join).hasCause(disk);
    }

    @ParameterizedTest
    @EnumSource
    void theTestHasItsCallersScopedValues(Runner runner) {
        ScopedValue<String> user = ScopedValue.newInstance();
        ScopedValue.where(user, "ada")
                .run(() -> runner.run(() -> assertThat(user.get()).isEqualTo("ada")));
    }

    private void assertUncaught(Runner runner, Task<RuntimeException> test) {
        assertThat(expect(Kind.UNCAUGHT_EXCEPTION, () -> runner.run(test))).hasCause(disk);
    }
}

package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ConcurrentTest
class ScopedValueTest {
    private static final ScopedValue<Object> USER = ScopedValue.newInstance();

    /** Each runs a task in a goroutine, and waits for it. */
    @SuppressWarnings("ImmutableEnumChecker")
    enum Way {
        GO_RUN(task -> Go.run(task)),
        CONTEXT_RUN(task -> Context.background().run(task)),
        DECORATED_SCHEDULER_RUN(task -> {
            try (var scheduler =
                    Scheduler.builder().taskDecorator(body -> () -> body.run()).build()) {
                scheduler.run(task);
            }
        }),
        GROUP_GO(task -> inGroup(group -> group.go(task))),
        GROUP_TRY_GO(task -> inGroup(group -> group.tryGo(task))),
        WAIT_GROUP_GO(task -> {
            var group = new WaitGroup();
            group.go(task);
            group.await();
        });

        final Consumer<Task<RuntimeException>> runner;

        Way(Consumer<Task<RuntimeException>> runner) {
            this.runner = runner;
        }

        Object userSeen() {
            var seen = new AtomicReference<Object>();
            runner.accept(() -> seen.set(USER.orElse("nobody")));
            return seen.get();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aGoroutineThatIsWaitedForHasItsCallersBindings(Way way) {
        assertThat(way.userSeen()).isEqualTo("nobody");
        ScopedValue.where(USER, "ada").run(() -> {
            assertThat(way.userSeen()).isEqualTo("ada");
            way.runner.accept(() -> {
                assertThat(ScopedValue.where(USER, "grace").call(way::userSeen)).isEqualTo("grace");
                assertThat(way.userSeen()).isEqualTo("ada");
            });
        });
        assertThat(way.userSeen()).isEqualTo("nobody");
    }

    @ParameterizedTest
    @EnumSource
    void anEndedGoroutineKeepsNoValue(Way way) {
        var thread = new AtomicReference<Thread>();
        var value = new AtomicReference<WeakReference<Object>>();
        ScopedValue.where(USER, new Object())
                .run(() -> way.runner.accept(() -> {
                    thread.set(Thread.currentThread());
                    value.set(new WeakReference<>(USER.get()));
                }));
        Await.until(() -> {
            System.gc();
            return value.get().refersTo(null);
        });
        assertThat(thread.get().isVirtual()).isTrue();
    }

    @Test
    void aGoroutineThatMayOutliveItsCallerHasNone() {
        ScopedValue.where(USER, "ada")
                .run(() -> Go.go(() -> assertThat(USER.isBound()).isFalse()).join());
    }

    @Test
    void bindingsSurviveAStackOverflow() {
        ScopedValue.where(USER, "ada").run(() -> {
            overflow();
            Go.run(() -> {
                overflow();
                assertThat(Way.GO_RUN.userSeen()).isEqualTo("ada");
            });
        });
    }

    private static void overflow() {
        try {
            throw new AssertionError("no overflow at depth " + depth(Integer.MAX_VALUE));
        } catch (StackOverflowError expected) {
            // The JVM has now cleared the thread's bindings.
        }
    }

    private static int depth(int left) {
        return left == 0 ? 0 : 1 + depth(left - 1);
    }

    private static void inGroup(Consumer<ErrGroup> start) {
        try (var group = new ErrGroup()) {
            start.accept(group);
            group.await();
        }
    }
}

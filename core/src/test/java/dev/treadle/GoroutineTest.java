package dev.treadle;

import static dev.treadle.Go.go;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.time.ChannelTimer;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Starting, joining and failing, and what a program sees of its settings. */
@ConcurrentTest
class GoroutineTest {
    @Test
    void runGivesTheResultOrWhatWasThrown() {
        assertThat(Go.run(() -> Thread.currentThread().isVirtual())).isTrue();
        var thrown = new IOException("as it is");
        assertThatThrownBy(() -> Go.run(() -> {
                    throw thrown;
                }))
                .isSameAs(thrown);
        assertThatThrownBy(() -> go(null)).hasMessageStartingWith("go of nil func value");
    }

    @Test
    void virtualThreadsThatAGoroutineStartsAreGoroutinesOfItsScheduler() throws Exception {
        try (var scheduler = Scheduler.builder().maxProcs(5).build()) {
            int seen = scheduler.run(() -> {
                try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
                    return executor.submit(Go::maxProcs).get();
                }
            });
            assertThat(seen).isEqualTo(5);
            assertThat(scheduler.stats().goroutinesCreated()).isEqualTo(2);
        }
    }

    @Test
    void aClosingSchedulerTakesWorkOnlyFromItsOwnGoroutines() {
        var ran = new AtomicInteger();
        Channel<String> gate = Channel.unbuffered();
        try (var scheduler = Scheduler.builder().build()) {
            scheduler.go(() -> {
                var _ = gate.receiveOrNull();
                go(ran::incrementAndGet);
                Channel<String> fired = Channel.unbuffered();
                ChannelTimer.afterFunc(Duration.ofMillis(1), fired::close);
                var _ = fired.receiveOrNull();
                ran.incrementAndGet();
            });
            scheduler.shutdown();
            assertThatThrownBy(() -> scheduler.go(ran::incrementAndGet)).isInstanceOf(RejectedExecutionException.class);
            gate.close();
        }
        assertThat(ran).hasValue(2);
    }

    static final class Failing {
        static void main() {
            Goroutine parent = go(() -> {
                Goroutine child = go("bad\u001bname", () -> {
                    throw new IOException("broken");
                });
                IO.println(catchThrowable(child::join).getCause().getMessage());
            });
            parent.join();
        }
    }

    @Test
    void e1e2AnUncaughtExceptionNamesItsGoroutineAndHarmsNoOther() throws Exception {
        ChildJvm.Result result = ChildJvm.library().run(Failing.class);
        assertThat(result.successfulOut()).isEqualTo("broken\n");
        assertThat(result.err())
                .containsPattern(
                        "Exception in goroutine \\d+ \"bad.+name\", created by goroutine 1: .*IOException: broken")
                .doesNotContain("\u001b");
    }

    @Test
    void e2ASettingMakesItExitWithTwo() throws Exception {
        ChildJvm.Result result =
                ChildJvm.library().flags("-Dtreadle.onUncaught= Exit ").run(Failing.class);
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("IOException: broken");
    }

    static final class Sleeper {
        static void main() {
            Go.run(() -> Go.sleep(Duration.ofMillis(30)));
            IO.println(Go.maxProcs());
        }
    }

    @Test
    void o1p1SchedtraceHasGosFormat() throws Exception {
        ChildJvm.Result result = ChildJvm.library()
                .env("GOMAXPROCS", " 3 ")
                .env("GODEBUG", "foo=1, schedtrace=5")
                .run(Sleeper.class);
        assertThat(result.successfulOut()).isEqualTo("3\n");
        assertThat(result.err().lines())
                .first()
                .asString()
                .matches("SCHED 0ms: gomaxprocs=3 idleprocs=\\d threads=\\d spinningthreads=\\d needspinning=[01]"
                        + " idlethreads=\\d runqueue=\\d \\[( \\d){3} ] schedticks=\\[( \\d+){3} ]");
    }

    @Test
    void p1ABadGomaxprocsIsIgnoredWithAWarning() throws Exception {
        ChildJvm.Result result = ChildJvm.library().env("GOMAXPROCS", "many").run(Sleeper.class);
        assertThat(result.successfulOut().strip()).matches("\\d+");
        assertThat(result.err()).contains("GOMAXPROCS", "many");
    }

    @ParameterizedTest
    @CsvSource({
        "treadle.maxProcs=0, treadle.maxProcs",
        "treadle.policy=fair, responsive",
        "treadle.polcy=go, treadle.polcy"
    })
    void aBadSettingIsNamed(String setting, String words) throws Exception {
        ChildJvm.Result result = ChildJvm.library().flags("-D" + setting).run(Sleeper.class);
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.err().lines().findFirst()).get().asString().contains(words);
    }

    @Test
    void aMissingFlagIsNamed() throws Exception {
        ChildJvm.Result result = ChildJvm.stock().run(Sleeper.class);
        assertThat(result.err().lines().findFirst())
                .get()
                .asString()
                .contains("--add-opens java.base/java.lang=ALL-UNNAMED");
    }
}

package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ConcurrentTest;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ConcurrentTest
@EnabledOnOs(OS.LINUX)
class ShutdownSignalsTest {
    /** A build that runs in the background ignores SIGINT, and so would its children. */
    private final ChildJvm jvm = ChildJvm.library().under("env", "--default-signal=INT");

    @ParameterizedTest
    @CsvSource({"INT, 130", "TERM, 143"})
    void theFirstSignalCancelsAndTheSecondEndsTheJvm(String signal, int status) throws Exception {
        try (var child = jvm.start(Server.class, "open")) {
            child.awaitOutput("ready");
            child.signal(signal);
            child.awaitOutput("draining");
            child.signal(signal);
            Result result = child.await();
            assertThat(result.out().lines())
                    .containsExactly("ready", "received SIG" + signal, "ada", "parent false", "draining", "hook");
            assertThat(result.status()).isEqualTo(status);
            assertThat(result.err()).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"closed", "parent cancelled"})
    void withNothingToCancelASignalEndsTheJvm(String state) throws Exception {
        try (var child = jvm.start(Server.class, state)) {
            child.awaitOutput("draining");
            child.signal("TERM");
            assertThat(child.await()).isEqualTo(new Result(143, "draining\nhook\n", ""));
        }
    }

    @Test
    void aJvmThatHandlesNoSignalsSaysSo() throws Exception {
        assertThat(jvm.flags("-Xrs").run(Server.class, "open").err()).contains("IllegalStateException", "without -Xrs");
    }

    static final class Server {
        static void main(String[] args) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> IO.println("hook")));
            var user = new Context.Key<String>("user");
            var parent = Context.background().withValue(user, "ada").withCancel();
            var context = parent.withShutdownSignals();
            parent.withShutdownSignals().close(); // The other one still needs the signals.
            switch (args[0]) {
                case "closed" -> context.close();
                case "parent cancelled" -> parent.cancel();
                default -> {
                    var second = parent.withShutdownSignals();
                    IO.println("ready");
                    Go.run(() -> second.done().receiveOrNull());
                    context.done().receiveOrNull();
                    IO.println(context.cause().orElseThrow().getMessage());
                    IO.println(context.value(user).orElseThrow());
                    IO.println("parent " + parent.isCancelled());
                }
            }
            IO.println("draining");
            Go.sleep(Duration.ofHours(1));
        }
    }
}

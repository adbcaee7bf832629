package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import java.io.StringWriter;
import java.lang.ref.WeakReference;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A chain of derivations hides the cancellable contexts in its middle from whoever closes its end. */
@ConcurrentTest
class HiddenContextTest {
    private static final Duration HOUR = Duration.ofHours(1);

    @AutoClose
    private final Context.Cancellable server = Context.background().withCancel();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            parent.withValue(key, "v").withCancel() | true
            parent.withCancel().withValue(key, "v") | false
            parent.withCancel().withoutCancel()     | false
            new ErrGroup(parent).context()          | false
            """)
    void aCloseThatWouldCancelNothingDoesNotCompile(String resource, boolean compiles, @TempDir Path classes) {
        String source = "import dev.treadle.*; class A { void f(Context parent, Context.Key<String> key) {"
                + " try (var context = " + resource + ") {} } }";
        var file = SimpleJavaFileObject.forSource(URI.create("string:///A.java"), source);
        var options = List.of("-proc:none", "-d", classes.toString(), "-cp", System.getProperty("java.class.path"));
        var messages = new StringWriter();
        assertThat(ToolProvider.getSystemJavaCompiler()
                        .getTask(messages, null, null, options, null, List.of(file))
                        .call())
                .as(messages::toString)
                .isEqualTo(compiles);
        if (!compiles) assertThat(messages.toString()).contains("AutoCloseable");
    }

    @Test
    void aParentLetsGoOfHiddenContextsOnceTheirChildIsClosed() {
        awaitRelease(closedChainBelow(Context::withCancel));
        awaitRelease(closedChainBelow(parent -> parent.withTimeout(HOUR)));
        assertThat(server.isCancelled()).isFalse();
    }

    @Test
    void aHiddenContextWorksForAsLongAsAnythingDependsOnIt() {
        var child = server.withCancel().withTimeout(HOUR);
        Context view = withClosedChild().withValue(new Context.Key<>("key"), "value");
        ReceiveChannel<Void> done = withClosedChild().done();
        Channel<String> called = Channel.buffered(1);
        withClosedChild().afterFunc(() -> called.send("called"));
        awaitRelease(closedChainBelow(Context::withCancel));

        assertThat(child.isCancelled() || view.isCancelled() || done.isClosed()).isFalse();
        assertThat(called.size()).isZero();
        server.cancel();
        assertThat(child.isCancelled() && view.isCancelled() && done.isClosed()).isTrue();
        assertThat(called.receive()).isEqualTo("called");
    }

    @Test
    void oneThatWasDroppedBeforeItsChildClosesIsLetGoToo() {
        Context hidden = server.withCancel();
        WeakReference<?> scope = new WeakReference<>(ContextNode.of(hidden).scope());
        var child = hidden.withTimeout(HOUR);
        hidden = null;
        awaitRelease(closedChainBelow(Context::withCancel));
        child.close();
        child = null;
        awaitRelease(scope);
    }

    private Context withClosedChild() {
        Context context = server.withCancel();
        context.withCancel().close();
        return context;
    }

    /** Returns what the server keeps of the first context of the chain. */
    private WeakReference<?> closedChainBelow(UnaryOperator<Context> derivation) {
        Context first = derivation.apply(server);
        first.withCancel().withTimeout(HOUR.multipliedBy(2)).close();
        return new WeakReference<>(ContextNode.of(first).scope());
    }

    private void awaitRelease(WeakReference<?> scope) {
        Await.until(() -> {
            System.gc();
            server.withCancel().close(); // The next request.
            return scope.refersTo(null);
        });
    }
}

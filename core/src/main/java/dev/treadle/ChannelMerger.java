package dev.treadle;

import dev.treadle.internal.spawn.GoroutineBody;
import java.util.Collection;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/** The goroutine of {@link Channel#merge}. It holds one value at most, and hands that on however it ends. */
final class ChannelMerger<T> extends GoroutineBody {
    final Channel<T> merged = Channel.unbuffered();

    private final Context context;
    private final SelectSet set = new SelectSet();
    private final IdentityHashMap<SelectSet.Handle, SelectSet.Receive<? extends T>> open = new IdentityHashMap<>();

    /** Taken from a source, and not yet received from {@link #merged}. */
    private @Nullable T held;

    ChannelMerger(Context context, Collection<? extends ReceiveChannel<? extends T>> sources) {
        this.context = ContextNode.of(context);
        var _ = set.receive(context.done());
        for (ReceiveChannel<? extends T> source : sources) {
            SelectSet.Receive<? extends T> receive = set.receive(source);
            open.put(receive, receive);
        }
    }

    @Override
    protected void work() {
        while (!open.isEmpty()) {
            context.throwIfCancelled();
            SelectSet.Receive<? extends T> ready = open.get(set.await());
            if (ready == null) continue; // The context is done.
            if (ready.isClosed()) {
                ready.disable();
                open.remove(ready);
            } else {
                T value = ready.value();
                held = value;
                merged.send(context, value);
                held = null;
            }
        }
    }

    @Override
    protected void ended(@Nullable Throwable thrown) {
        Throwable cause = thrown instanceof ChannelFailedException ? thrown.getCause() : thrown;
        if (cause == null) merged.close();
        else if (held == null) merged.closeExceptionally(cause);
        else merged.core.closeAfter(held, cause);
    }

    @Override
    protected boolean reportsFailure() {
        return false;
    }
}

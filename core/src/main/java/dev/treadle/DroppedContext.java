package dev.treadle;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import org.jspecify.annotations.Nullable;

/**
 * Notices that the program has dropped a cancellable context without closing it. That happens to the first one in
 * {@code parent.withCancel().withTimeout(d)}, which no type can forbid. Its parent, or its timer, would keep its scope.
 *
 * <p>Only a context with a cancellable child is watched. Whoever derives a context clears up a few, so this needs no thread.
 */
final class DroppedContext extends PhantomReference<CancellableContext> {
    /** More than the one that each derivation can add. */
    private static final int CLEARED_AT_ONCE = 8;

    /** Created on demand. Running out of memory in an initializer would leave this class, and so all contexts, unusable. */
    private static volatile @Nullable ReferenceQueue<CancellableContext> queue;

    private final ContextScope scope;

    DroppedContext(CancellableContext context) {
        super(context, queue != null ? queue : createQueue());
        this.scope = context.own;
    }

    private static synchronized ReferenceQueue<CancellableContext> createQueue() {
        if (queue == null) queue = new ReferenceQueue<>();
        return queue;
    }

    static void clearSome() {
        ReferenceQueue<CancellableContext> found = queue;
        if (found == null) return;
        for (int i = 0; i < CLEARED_AT_ONCE && found.poll() instanceof DroppedContext dropped; i++) {
            dropped.scope.markDropped();
        }
    }
}

package dev.treadle;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;

/**
 * Notices that the program has dropped a cancellable context without closing it. That happens to the first one in
 * {@code parent.withCancel().withTimeout(d)}, which no type can forbid. Its parent, or its timer, would keep its scope.
 *
 * <p>Only a context with a cancellable child is watched. Whoever derives a context clears up a few, so this needs no thread.
 */
final class DroppedContext extends PhantomReference<CancellableContext> {
    /** More than the one that each derivation can add. */
    private static final int CLEARED_AT_ONCE = 8;

    private static final ReferenceQueue<CancellableContext> DROPPED = new ReferenceQueue<>();

    private final ContextScope scope;

    DroppedContext(CancellableContext context) {
        super(context, DROPPED);
        this.scope = context.own;
    }

    static void clearSome() {
        for (int i = 0; i < CLEARED_AT_ONCE && DROPPED.poll() instanceof DroppedContext dropped; i++) {
            dropped.scope.markDropped();
        }
    }
}

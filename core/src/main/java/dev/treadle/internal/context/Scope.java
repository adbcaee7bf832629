package dev.treadle.internal.context;

import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.jdk.StackGuard;
import org.jspecify.annotations.Nullable;

/**
 * A node in a tree of cancellation (K2): a context, a wait that ends with one, or a function that follows one.
 *
 * <p>Every call of {@link #cancel} must return with the whole subtree cancelled, also one that lost to another. Go has the
 * loser wait for a lock that is held meanwhile, but a deadline cancels on an M, which must not wait. So the loser helps: a
 * node leaves its parent only once its own subtree is done, and anyone may take any step. No two locks are held at once.
 */
public class Scope extends SpinLock {
    /** Why a scope was cancelled. Its descendants share it. */
    public record Outcome(boolean expired, @Nullable Throwable cause) {
        public static final Outcome CANCELLED = new Outcome(false, null);
    }

    static {
        var _ = Outcome.CANCELLED; // A wait ends with it, when there may be no memory to load it.
    }

    private final @Nullable Scope parent;

    // Guarded by the parent's lock.
    private @Nullable Scope older;
    private @Nullable Scope newer;
    private boolean attached;

    // Written under this lock. Once there is an outcome, children only leave.
    private volatile @Nullable Scope newestChild;
    private volatile @Nullable Outcome outcome;

    protected Scope(@Nullable Scope parent) {
        this.parent = parent;
    }

    /** Called once, by the thread that set the outcome. That may be an M, so it may only wake or start goroutines. */
    protected void cancelled() {}

    /** Called by each thread that passes a cancelled node, for what must be done before any of them returns. */
    protected void settle() {}

    public final @Nullable Outcome outcome() {
        return outcome;
    }

    /** Joins the parent, or is cancelled at once if that is. */
    public final void attach() {
        if (parent == null) return;
        parent.lock();
        Outcome inherited = parent.outcome;
        if (inherited == null) {
            older = parent.newestChild;
            if (older != null) older.newer = this;
            parent.newestChild = this;
            attached = true;
        }
        parent.unlock();
        if (inherited != null) mark(inherited);
    }

    /** Cancels this scope, unless it is cancelled, and all below it. It takes no stack for each level. */
    public final void cancel(Outcome wanted) {
        StackGuard.toFinish();
        OutOfMemoryError failure = null;
        for (boolean done = false; !done; ) {
            try {
                markTree(wanted);
                done = true;
            } catch (OutOfMemoryError e) {
                failure = e; // One node's goroutine could not start. The next walk passes that node.
            }
        }
        if (failure != null) throw failure;
    }

    @SuppressWarnings("ReferenceEquality")
    private void markTree(Outcome wanted) {
        Scope node = this;
        mark(wanted);
        while (node != null) {
            Scope child = node.newestChild;
            if (child != null) {
                child.mark(node.outcome);
                node = child;
            } else {
                node.detach();
                node = node == this ? null : node.parent;
            }
        }
    }

    /** Takes a childless scope out of the tree, and tells whether that came before its cancellation. */
    public final boolean withdraw() {
        boolean first = decide(Outcome.CANCELLED);
        detach();
        return first;
    }

    private void mark(@Nullable Outcome wanted) {
        boolean first = decide(wanted);
        settle();
        if (first) cancelled();
    }

    private boolean decide(@Nullable Outcome wanted) {
        if (outcome != null) return false;
        lock();
        boolean first = outcome == null;
        if (first) outcome = wanted;
        unlock();
        return first;
    }

    private void detach() {
        if (parent == null) return;
        parent.lock();
        if (attached) {
            if (newer == null) parent.newestChild = older;
            else newer.older = older;
            if (older != null) older.newer = newer;
            older = null;
            newer = null;
            attached = false;
        }
        parent.unlock();
    }
}

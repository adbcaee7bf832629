package dev.treadle.internal.context;

import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.jdk.StackGuard;
import org.jspecify.annotations.Nullable;

/**
 * A node in a tree of cancellation: a context, a wait that ends with one, or a callback that follows one.
 *
 * <p>Every call of {@link #cancel} must return with the whole subtree cancelled, even if another thread began first. Go
 * makes the later caller wait for a lock, but here a deadline cancels on an M, which must not wait. So the later caller
 * helps instead: a node leaves its parent only once its own subtree is done, and any thread may take any step. No two
 * locks are held at once.
 */
public class Scope extends SpinLock {
    /**
     * Why a scope was cancelled. Its descendants share it.
     *
     * @param setterId the id of the thread that set the deadline, if it expired
     */
    public record Outcome(boolean expired, @Nullable Throwable cause, long setterId) {
        public static final Outcome CANCELLED = new Outcome(null);

        /** Creates the outcome of a call that cancels. */
        public Outcome(@Nullable Throwable cause) {
            this(false, cause, 0);
        }
    }

    static {
        var _ = Outcome.CANCELLED; // Load it now: a wait needs it to end, when memory may have run out.
    }

    private final @Nullable Scope parent;

    // The parent's lock guards these. There is no @GuardedBy, since the tool cannot see that siblings share a parent.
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

    /**
     * Called by every thread that visits a cancelled node. Override it for work that must be done before any of them
     * returns.
     */
    protected void settle() {}

    public final @Nullable Outcome outcome() {
        return outcome;
    }

    protected final boolean hasChildren() {
        return newestChild != null;
    }

    /** Joins the parent's children, or is cancelled at once if the parent is cancelled. */
    public final void attach() {
        if (parent == null) return;
        Outcome inherited;
        parent.lock();
        try {
            inherited = parent.outcome;
            if (inherited == null) {
                older = parent.newestChild;
                if (older != null) older.newer = this;
                parent.newestChild = this;
                attached = true;
            }
        } finally {
            parent.unlock();
        }
        if (inherited != null) mark(inherited);
    }

    /** Cancels this scope, unless it is cancelled, and all below it. It does not recurse. */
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
        try {
            if (!attached) return;
            if (newer == null) parent.newestChild = older;
            else newer.older = older;
            if (older != null) older.newer = newer;
            older = null;
            newer = null;
            attached = false;
        } finally {
            parent.unlock();
        }
    }
}

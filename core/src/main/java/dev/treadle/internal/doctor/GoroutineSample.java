package dev.treadle.internal.doctor;

import dev.treadle.internal.chan.ChannelCore;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.dump.GoroutineSnapshot;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.WaitReason;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the doctor keeps of one goroutine in one sample.
 *
 * @param weight how many goroutines it stands for
 * @param since when its wait began, in ticks
 * @param site the program's frame; for a pool's client, the one that called the pool
 * @param call the innermost frame; for a pool's client, the pool's method
 * @param blocker the identity hash of what it waits for, or of its site where the JVM does not say
 * @param buffered whether that is a queue with room for items
 * @param holderSite where the owner of the lock that it wants is
 */
record GoroutineSample(
        long id,
        int weight,
        Kind kind,
        String status,
        int since,
        boolean lockedToThread,
        @Nullable StackTraceElement site,
        @Nullable StackTraceElement call,
        int blocker,
        boolean buffered,
        @Nullable StackTraceElement holderSite) {

    /** What it is doing, as far as the rules tell things apart. */
    enum Kind {
        COMPUTING,
        SYSCALL,
        LOCK,
        POOL,
        SEND,
        /** Any other wait that only the program can end. */
        PEER,
        OTHER
    }

    private static final Pattern POOL_CLASS =
            Pattern.compile(".*((Conn|Session|Client|Db|DB|Resource|Object|Socket|Channel)\\w*Pool|DataSource)\\w*");
    private static final Pattern ANY_POOL_CLASS = Pattern.compile(".*Pool\\w*");
    private static final Pattern BORROWING =
            Pattern.compile("(borrow|acquire|lease|check[oO]ut|obtain|getConnection).*");
    private static final Pattern TAKING = Pattern.compile("(get|take|poll|open|connect|with).*");
    private static final Pattern PUTTING = Pattern.compile("chan send|\\w*(Queue|Deque)\\.(put|offer|transfer).*");

    static @Nullable GoroutineSample of(Routine routine, int weight) {
        Object blocker = LockSupport.getBlocker(routine.thread());
        GoroutineSnapshot snapshot = GoroutineSnapshot.of(routine, null);
        if (snapshot == null) return null;
        List<StackTraceElement> stack = snapshot.stack();
        int poolFrame = poolFrame(snapshot);
        Kind kind = kindOf(snapshot, poolFrame >= 0);
        List<StackTraceElement> callers = stack.subList(poolFrame + 1, stack.size());
        StackTraceElement site = Frames.site(callers.isEmpty() ? stack : callers);
        Thread holder = kind == Kind.LOCK ? Locks.awaitedOwner(routine.thread()) : null;
        return new GoroutineSample(
                snapshot.id(),
                weight,
                kind,
                snapshot.status(),
                snapshot.since(),
                snapshot.locked(),
                site,
                stack.isEmpty() ? null : stack.get(Math.max(poolFrame, 0)),
                blocker != null || site == null
                        ? System.identityHashCode(blocker)
                        : Frames.method(site).hashCode(),
                blocker instanceof ChannelCore<?> channel
                        ? channel.capacity() > 0
                        : !snapshot.status().startsWith("SynchronousQueue"),
                holder == null ? null : Frames.site(Frames.visible(Stacks.of(holder))));
    }

    private static Kind kindOf(GoroutineSnapshot snapshot, boolean inPool) {
        if (snapshot.state() == GoroutineSnapshot.State.SYSCALL || snapshot.pinned()) return Kind.SYSCALL;
        if (snapshot.state() != GoroutineSnapshot.State.WAITING) return Kind.COMPUTING;
        String wait = snapshot.status();
        if (inPool || wait.startsWith("Semaphore.") || wait.equals(WaitReason.SEMAPHORE.label())) return Kind.POOL;
        if (snapshot.awaitsLock()) return Kind.LOCK;
        if (PUTTING.matcher(wait).matches()) return Kind.SEND;
        return snapshot.awaitsPeer() ? Kind.PEER : Kind.OTHER;
    }

    /** Pools share no interface, so one is known by its names. Returns its outermost frame, or -1. */
    private static int poolFrame(GoroutineSnapshot snapshot) {
        String wait = snapshot.status();
        boolean elsewhere = wait.equals(WaitReason.IO.label()) || wait.equals(WaitReason.SLEEP.label());
        if (snapshot.state() != GoroutineSnapshot.State.WAITING || elsewhere || snapshot.awaitsLock()) return -1;
        int found = -1;
        for (int i = 0; i < snapshot.stack().size(); i++) {
            String type = snapshot.stack().get(i).getClassName();
            String method = snapshot.stack().get(i).getMethodName();
            if (type.startsWith("java.") || !(type.contains("Pool") || type.contains("DataSource"))) continue;
            boolean borrows = BORROWING.matcher(method).matches();
            if (POOL_CLASS.matcher(type).matches()
                    ? borrows || TAKING.matcher(method).matches()
                    : borrows && ANY_POOL_CLASS.matcher(type).matches()) found = i;
        }
        return found;
    }
}

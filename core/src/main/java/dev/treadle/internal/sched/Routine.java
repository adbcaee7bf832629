package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.timer.CoarseClock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A G: the scheduler's record of one virtual thread, and that thread's executor.
 *
 * <p><b>One place for each G.</b> The JDK may ask to run a thread while the last M is still leaving it, and may ask
 * twice. So requests are counted. The request that finds none before it owns the G and queues it; ownership passes with
 * the G through the queues to an M. After the step, that M subtracts the requests that it saw beforehand, and queues the
 * G again if others remain. Dropping a repeat would lose a wake-up; queueing it would let two Ms handle one G at once.
 *
 * <p>A field marked "owner" belongs to whoever owns the G in this sense, or to the goroutine while it runs.
 */
public final class Routine implements Executor, Registry.Entry {
    public static final int MOST_SITES = (1 << 14) - 1;

    private static final int SITE_SHIFT = 50;
    private static final VarHandle REQUESTS = Handles.field(MethodHandles.lookup(), "requests", int.class);
    private static final VarHandle ABORTED = Handles.field(MethodHandles.lookup(), "aborted", boolean.class);

    final SchedulerCore scheduler;
    private final Thread thread;
    // Written once, by the request that starts the thread.
    private @Nullable Runnable step;
    private long id;
    /** The creator's id, and above it the number of the creator's line. A million Gs may be parked, so they share. */
    private long origin;
    /** Whether the registry must not keep it reachable. */
    boolean collectable;

    /** Set before it starts. */
    boolean neverHeld;

    private volatile int requests;
    private volatile boolean aborted;

    // Guarded by the lock of the list that holds the G.
    @Nullable
    Routine next;

    // Owner.
    Registry.@Nullable Entry @Nullable [] registryPage;

    @Nullable
    Machine lockedTo;

    byte waitReason;
    /** When it began to wait, in {@link CoarseClock}. */
    int waitingSince;

    /** Set while it is long work. Written under LongWork's lock, and the owner may read it without. */
    @Nullable
    LongJob job;

    /** Whether the policy keeps it from starting. Written under LongWork's lock, and diagnostics read it racily. */
    boolean held;

    // Guarded by LockHolders's lock.
    boolean awaitsLock;

    // Owner and thieves, racily: it is only a hint. See HandOffHint.
    byte quickHandOffs;
    boolean brief;

    /** Creates a G with its own thread, not started. */
    Routine(SchedulerCore scheduler, @Nullable String name, Runnable body) {
        this.scheduler = scheduler;
        this.thread = VirtualThreads.unstarted(this, name, body);
    }

    /** Creates the G of a thread that is starting. */
    Routine(SchedulerCore scheduler, Thread thread) {
        this.scheduler = scheduler;
        this.thread = thread;
    }

    /** Returns the calling goroutine, if the caller is one. */
    public static @Nullable Routine current() {
        Machine machine = Machine.current();
        return machine == null ? null : machine.routine;
    }

    /** Returns a thread's G, if it is a goroutine. */
    public static @Nullable Routine of(Thread thread) {
        return thread.isVirtual()
                        && VirtualThreads.executorOf(thread) instanceof Routine routine
                        && routine.thread.equals(thread)
                ? routine
                : null;
    }

    public long id() {
        return id;
    }

    /** Returns the id of the goroutine that started this one, or 0 if another kind of thread did. */
    public long creatorId() {
        return origin & ((1L << SITE_SHIFT) - 1);
    }

    /** Returns the number that an observer gave to the line that started it, or 0. */
    public int creatorSite() {
        return (int) (origin >>> SITE_SHIFT);
    }

    /** Only within {@link Observer#created}. */
    public void setCreatorSite(int number) {
        origin |= (long) number << SITE_SHIFT;
    }

    public SchedulerCore scheduler() {
        return scheduler;
    }

    public Thread thread() {
        return thread;
    }

    public WaitReason waitReason() {
        return WaitReason.of(waitReason);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void execute(Runnable requested) {
        if (requested == step) {
            boolean owns = (int) REQUESTS.getAndAdd(this, 1) == 0;
            Observer observer = Observers.current;
            if (observer != null) observer.woken(this, owns);
            if (owns) scheduler.ready(this, true);
        } else if (step == null && VirtualThreads.threadOf(requested) == thread) {
            scheduler.admit(this, requested);
        } else {
            scheduler.adopt(requested); // A child, which inherited this executor.
        }
    }

    /** Makes the caller, which is starting the thread, the G's first owner. */
    void begin(Runnable firstStep, long newId, long newCreatorId) {
        step = firstStep;
        id = newId;
        origin = newCreatorId;
        REQUESTS.set(this, 1); // Published by the queue.
    }

    /** Interrupts the goroutine for a shutdown, but only once, so that it can clean up. */
    void abort() {
        if (!aborted && ABORTED.compareAndSet(this, false, true)) thread.interrupt();
    }

    /** Owner. Returns the requests that the coming step will answer. */
    int requests() {
        return requests;
    }

    /** Owner. Mounts the thread, and returns once it has unmounted. */
    @SuppressWarnings("NullAway") // A G is not queued before it has begun.
    void step() {
        step.run();
    }

    /** Makes the caller the owner of a G that nobody owns, which is one that waits. */
    boolean tryHold() {
        return REQUESTS.compareAndSet(this, 0, 1);
    }

    /** Undoes {@link #tryHold}, and queues the G if it was woken meanwhile. */
    void endHold() {
        if (!release(1)) scheduler.ready(this, false);
    }

    /** Gives the G up, and returns true; or keeps it, because it has been asked for again. */
    boolean release(int answered) {
        return (int) REQUESTS.getAndAdd(this, -answered) == answered;
    }
}

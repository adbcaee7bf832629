package dev.treadle.internal.sched;

import dev.treadle.internal.account.Account;
import dev.treadle.internal.account.Group;
import dev.treadle.internal.config.Invariants;
import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.timer.CoarseClock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A G: the scheduler's record of one virtual thread, and that thread's executor. The JDK calls {@link #execute} whenever
 * the thread can run, and an M then calls {@link #step}, which returns when the thread waits, yields or ends.
 *
 * <p><b>One place for each G.</b> The JDK may ask to run a thread while the last M is still leaving it, and may ask
 * twice. So requests are counted. The request that finds none before it owns the G and queues it; ownership passes with
 * the G through the queues to an M. After the step, that M subtracts the requests that it saw beforehand, and queues the
 * G again if others remain. Dropping a repeat would lose a wake-up; queueing it would let two Ms handle one G at once.
 *
 * <p>What is marked "owner" belongs to whoever owns the G in this sense, or to the goroutine while it runs.
 */
public final class Routine extends IntrusiveQueue.Node<Routine> implements Executor, Registry.Entry {
    public static final int MOST_SITES = (1 << 14) - 1;

    private static final int SITE_SHIFT = 50;
    private static final VarHandle REQUESTS = Handles.field(MethodHandles.lookup(), "requests", int.class);
    private static final VarHandle ABORTED = Handles.field(MethodHandles.lookup(), "aborted", boolean.class);

    final SchedulerCore scheduler;
    private final Thread thread;

    private volatile int requests;
    private volatile boolean aborted;

    // Written once, before it is first queued.
    private @Nullable Runnable step;
    private long id;
    /** Whether the registry must not keep it reachable. */
    boolean collectable;
    /** Whether it starts at once, whatever the policy says. */
    boolean neverHeld;

    // Owner.
    private Registry.@Nullable Entry @Nullable [] registryPage;

    @Nullable
    Machine lockedTo;

    /** Null unless it is in a scheduling group, or is being measured. Others read it racily. */
    @Nullable
    Account account;

    /** Set while it is long work. Written under the policy's lock, and the owner may read it without. */
    @Nullable
    LongJob job;

    /** Whether sysmon has it on its list of those that wait for locks, whose lock guards this. */
    public boolean listedAsLockWaiter;

    // Hints, which the owner and thieves write racily. See HandOffHint.
    byte quickHandOffs;
    boolean brief;

    // For diagnostics alone. They are here, and small, because a million Gs may be parked.
    /** The creator's id, and above it the number of the creator's line. */
    private long origin;

    byte waitReason;
    /** When it began to wait, by the {@link CoarseClock}. */
    int waitingSince;
    /** Whether the policy keeps it from starting. */
    boolean held;

    /** Creates a G with its own thread, not started. */
    public Routine(SchedulerCore scheduler, @Nullable String name, Runnable body) {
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

    public SchedulerCore scheduler() {
        return scheduler;
    }

    public Thread thread() {
        return thread;
    }

    /** Returns its scheduling group. */
    public @Nullable Group group() {
        Account own = account;
        return own == null ? null : own.group();
    }

    /** Returns an empty name for a goroutine in no group. */
    public String groupName() {
        Group group = group();
        return group == null ? "" : group.name();
    }

    public @Nullable LongJob job() {
        return job;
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

    public WaitReason waitReason() {
        return WaitReason.of(waitReason);
    }

    /** Owner. Returns how often the {@link CoarseClock} has ticked since its last wait began. */
    public int ticksWaited() {
        return CoarseClock.now() - waitingSince;
    }

    /** Before it starts: the policy is not to make it wait behind long work. */
    public void exemptFromHolding() {
        neverHeld = true;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void execute(Runnable requested) {
        if (requested == step) {
            boolean owns = (int) REQUESTS.getAndAdd(this, 1) == 0;
            Observers.woken(this, owns);
            if (owns) scheduler.wakeups.ready(this, true);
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

    /** Owner. Returns the requests that the coming step will answer. */
    int requests() {
        return requests;
    }

    /** Owner. Mounts the thread, and returns once it has unmounted. */
    @SuppressWarnings("NullAway") // A G is not queued before it has begun.
    void step() {
        step.run();
    }

    /** Gives the G up, and returns true; or keeps it, because it has been asked for again. */
    boolean release(int answered) {
        int left = (int) REQUESTS.getAndAdd(this, -answered) - answered;
        if (Invariants.ON && left < 0) Invariants.broken("only a G's owner releases it");
        return left == 0;
    }

    /** Makes the caller the owner of a G that nobody owns, which is one that waits. */
    boolean tryOwn() {
        return REQUESTS.compareAndSet(this, 0, 1);
    }

    /** Undoes {@link #tryOwn}, and queues the G if it was woken meanwhile. */
    void disown() {
        if (!release(1)) scheduler.wakeups.ready(this, false);
    }

    /** Interrupts the goroutine for a shutdown, but only once, so that it can clean up. */
    void abort() {
        if (!aborted && ABORTED.compareAndSet(this, false, true)) thread.interrupt();
    }

    /** Tells whether it is in the registry. Each G joins that when it first unmounts, so this is false in its first turn. */
    boolean isRegistered() {
        return registryPage != null;
    }

    /** Owner. */
    void register(Registry.Cursor cursor) {
        if (registryPage == null) registryPage = scheduler.registry.add(cursor, this, collectable);
    }

    /** Owner. */
    void unregister() {
        Registry.@Nullable Entry[] page = registryPage;
        if (page == null) return;
        registryPage = null;
        scheduler.registry.remove(page, this, collectable);
    }
}

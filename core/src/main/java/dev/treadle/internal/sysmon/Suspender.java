package dev.treadle.internal.sysmon;

import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.internal.capability.Capability;
import dev.treadle.internal.config.Portable;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.ThreadControl;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.os.KernelSlice;
import dev.treadle.internal.os.ThreadProbe;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The JVM's one thread that suspends and resumes Ms. It is what a signal is to Go's preemption.
 *
 * <p><b>The protocol.</b> A scheduler takes a P, or gives one back, by itself, and never waits for this thread. It only
 * says in the M's {@link Suspension} what it wants, and then posts that. This thread makes the M's state match what it
 * reads there afterwards, so requests may cross or repeat in any order, and the last one holds. Until an M has stopped it
 * is merely detached. It may even have gone on to other work, so after stopping it this thread reads the request again,
 * and looks where the M is. It is resumed at once unless it is still wanted, in that goroutine, and
 * {@linkplain #mayStay in a harmless place}.
 *
 * <p><b>Nothing stays stopped for good.</b> A stopped goroutine can hold any of the program's locks, a class loader's or an
 * initializer's, and its scheduler gives it a P again in its turn. That rests on three things:
 *
 * <ul>
 *   <li>This thread takes no lock, loads no class and allocates nothing, so it never waits for what it has stopped. It
 *       rehearses first, since the JDK links and compiles calls lazily. The {@link StackInspector} does what allocates, and the
 *       {@link ResumeWatchdog} ends the one wait that is inside JVMTI.
 *   <li>A scheduler keeps a heartbeat while its sysmon and its Ms are able to act. Without one, its Ms are resumed.
 *   <li>If this thread ends, by an interrupt or an error, it resumes every M first, and the schedulers only detach.
 * </ul>
 */
public class Suspender extends ThreadControl {
    private static final long BEAT_NANOS = 50_000_000;
    /** Counted, not timed, so that a collection or a SIGSTOP is one beat at most. */
    private static final int MOST_MISSED_BEATS = 10;

    private static final AtomicReference<SchedulerStats.Suspension> STATUS =
            new AtomicReference<>(SchedulerStats.Suspension.NOT_NEEDED_YET);
    private static volatile @Nullable Suspender instance;

    final StackInspector scout;
    final Mailbox stops = new Mailbox(this);

    private final Mailbox resumptions = new Mailbox(this);
    private final ResumeWatchdog watchdog;

    /** Set before the status is. */
    private boolean scoutsFirst;

    private volatile @Nullable Throwable failure;

    // This thread's.
    private @Nullable Suspension newestStopped;
    private long beatAt;

    @SuppressWarnings("this-escape") // Only to be stored.
    Suspender(ThreadGroup group) {
        super(group, "treadle-suspender");
        this.scout = new StackInspector(group, this);
        this.watchdog = new ResumeWatchdog(group, this);
    }

    public static SchedulerStats.Suspension status() {
        return STATUS.get();
    }

    /** Tells whether it is not ready yet, but may be once it is asked for. */
    public static boolean isComing() {
        SchedulerStats.Suspension status = STATUS.get();
        return status == SchedulerStats.Suspension.NOT_NEEDED_YET || status == SchedulerStats.Suspension.STARTING;
    }

    /** Returns why the status is {@link SchedulerStats.Suspension#UNAVAILABLE}. */
    public static @Nullable Throwable failure() {
        Suspender started = instance;
        return started == null ? null : started.failure;
    }

    /** Returns null unless it is ready. */
    public static @Nullable Suspender ifReady() {
        return STATUS.get() == SchedulerStats.Suspension.READY ? instance : null;
    }

    /** Begins to take JVMTI's capability, on a new thread, unless that has been done. */
    public static void start(ThreadGroup group) {
        if (!STATUS.compareAndSet(SchedulerStats.Suspension.NOT_NEEDED_YET, SchedulerStats.Suspension.STARTING)) return;
        try {
            var started = new Suspender(group);
            instance = started;
            started.start();
        } catch (OutOfMemoryError noThread) {
            STATUS.set(SchedulerStats.Suspension.NOT_NEEDED_YET);
            throw noThread;
        } catch (RuntimeException | LinkageError e) {
            STATUS.set(SchedulerStats.Suspension.UNAVAILABLE);
            throw e;
        }
    }

    void postStop(Suspension suspension) {
        if (scoutsFirst) scout.mailbox.post(suspension.toScout);
        else stops.post(suspension.toStop);
    }

    void postResume(Suspension suspension) {
        resumptions.post(suspension.toResume);
    }

    /** Has the calling thread get a busy core as soon as it wakes. */
    static void askForShortSlices() {
        KernelSlice.set(0, KernelSlice.SHORTEST_NANOS);
    }

    @Override
    public void run() {
        SchedulerStats.Suspension last = SchedulerStats.Suspension.UNAVAILABLE;
        try {
            prepare();
            STATUS.set(SchedulerStats.Suspension.READY);
            while (!isInterrupted()) serve();
        } catch (CapabilityTakenException e) {
            last = SchedulerStats.Suspension.TAKEN;
        } catch (RuntimeException | Error e) {
            failure = e;
        } finally {
            STATUS.set(last);
            while (newestStopped != null) {
                if (!letGo(newestStopped)) Thread.onSpinWait();
            }
        }
        Throwable cause = failure;
        if (cause != null && !Portable.PROBE.isOn()) Capability.SUSPENSION.warnLeftOut(cause);
    }

    private void prepare() throws CapabilityTakenException {
        ThreadProbe.link(Portable.PROBE.isOn());
        connect(null);
        if (!Portable.SLICES.isOn()) KernelSlice.link();
        scoutsFirst = !countedLoopsPoll();
        watchdog.startAndAwait();
        StackInspector.prepare();
        scout.start();
        rehearse();
        askForShortSlices();
    }

    /** Runs every step on the watchdog, which is idle, until the JDK has nothing left to link or compile. */
    private void rehearse() {
        var dummy = new Suspension(watchdog, ThreadProbe.ofCurrentThread(Portable.PROBE.isOn()), new AtomicInteger());
        Thread unstarted = Thread.ofVirtual().unstarted(watchdog);
        long address = addressOf(watchdog);
        for (int i = 0; i < WARM_UP_CALLS; i++) {
            var _ = runsJava(addressOf(this));
            var _ = isMounted(unstarted, watchdog);
            var _ = mayStay(address, this);
            if (!suspendThread(address)) throw new UnsupportedOperationException("JVMTI did not suspend a thread");
            keepStopped(dummy, address);
            stops.post(dummy.toStop);
            resumptions.post(dummy.toResume);
            while (newestStopped != null) serve();
            checkHeartbeats();
            watchdog.beginWatch();
            watchdog.endWatch();
        }
        LockSupport.parkNanos(this, 1);
    }

    /** A stop goes first, so that the thread which is resumed in its place finds a free core. */
    void serve() {
        Suspension toStop = stops.poll();
        if (toStop != null && toStop.wanted != null && !toStop.isStopped() && !stop(toStop)) toStop.refused = true;
        Suspension toResume = resumptions.poll();
        for (Suspension next = toResume; next != null; next = resumptions.poll()) {
            if (next.wanted == null) resume(next, false);
        }
        if (toStop == null && toResume == null) {
            if (newestStopped == null) LockSupport.park(this);
            else LockSupport.parkNanos(this, BEAT_NANOS);
        }
        long now = System.nanoTime();
        if (now - beatAt >= BEAT_NANOS) {
            beatAt = now;
            checkHeartbeats();
        }
    }

    private boolean stop(Suspension suspension) {
        long address = suspendCarrier(suspension.carrier);
        if (address == 0) return false;
        boolean stays = false;
        try {
            Thread wanted = suspension.wanted;
            stays = wanted != null && mayKeep(suspension.carrier, address, wanted);
        } finally {
            if (stays) {
                keepStopped(suspension, address);
            } else {
                watchdog.beginWatch();
                resumeCarrier(address);
                watchdog.endWatch();
            }
        }
        return stays;
    }

    // The protocol's three calls into the JVM, which a model checker replaces.

    /** Returns the stopped thread's address, or 0 if it has not been stopped. */
    long suspendCarrier(Thread carrier) {
        long address = addressOf(carrier);
        return address != 0 && runsJava(address) && suspendThread(address) ? address : 0;
    }

    boolean mayKeep(Thread carrier, long address, Thread goroutine) {
        return isMounted(goroutine, carrier) && mayStay(address, goroutine);
    }

    void resumeCarrier(long address) {
        resumeThread(address);
    }

    @SuppressWarnings({"ReferenceEquality", "ShortCircuitBoolean"}) // The rehearsal must run both.
    private static boolean isMounted(Thread goroutine, Thread carrier) {
        return VirtualThreads.isRunning(VirtualThreads.state(goroutine)) & Stacks.carrierOf(goroutine) == carrier;
    }

    private void keepStopped(Suspension suspension, long address) {
        suspension.address = address;
        suspension.missedBeats = 0;
        suspension.older = newestStopped;
        if (newestStopped != null) newestStopped.newer = suspension;
        newestStopped = suspension;
        suspension.state.set(Suspension.STOPPED);
    }

    /** Returns false if it is not stopped, or if the scout is reading it, and will post it again. */
    private boolean resume(Suspension suspension, boolean evenIfWanted) {
        if (!suspension.state.compareAndSet(Suspension.STOPPED, Suspension.RESUMING)) return false;
        // Pairs with Suspension.staysStopped(), so that an M which is reported as suspended does not then run.
        if (!evenIfWanted && suspension.wanted != null) {
            suspension.state.set(Suspension.STOPPED);
            return false;
        }
        suspension.locks = null;
        if (suspension.newer == null) newestStopped = suspension.older;
        else suspension.newer.older = suspension.older;
        if (suspension.older != null) suspension.older.newer = suspension.newer;
        suspension.older = null;
        suspension.newer = null;
        resumeCarrier(suspension.address);
        suspension.state.set(Suspension.RUNNING);
        return true;
    }

    /** Resumes an M that its scheduler still wants stopped. */
    private boolean letGo(Suspension suspension) {
        boolean resumed = resume(suspension, true);
        if (resumed) suspension.refused = true;
        return resumed;
    }

    private void checkHeartbeats() {
        for (Suspension next = newestStopped; next != null; ) {
            Suspension stopped = next;
            next = stopped.older;
            int beat = stopped.heartbeat.get();
            stopped.missedBeats = beat == stopped.lastBeat ? stopped.missedBeats + 1 : 0;
            stopped.lastBeat = beat;
            if (stopped.missedBeats >= MOST_MISSED_BEATS) letGo(stopped);
        }
    }
}

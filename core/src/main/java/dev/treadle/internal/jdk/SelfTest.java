package dev.treadle.internal.jdk;

import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Steps one virtual thread through its life by hand, to prove at start-up that the JDK behaves as the adapter says. */
public final class SelfTest implements Executor, Runnable {
    private @Nullable Runnable submitted;
    private @Nullable Thread carrierSeen;

    SelfTest() {}

    /** Runs on a platform thread, and throws {@link UnsupportedJvmException} if the JVM fails. */
    public static void check() {
        try {
            new SelfTest().stepThrough();
        } catch (RuntimeException | LinkageError e) {
            throw JavaBase.mismatch(e);
        }
    }

    private void stepThrough() {
        Thread thread = VirtualThreads.unstarted(this, null, this);
        thread.start();
        expect(VirtualThreads.isStarting(VirtualThreads.state(thread)), "start");
        expect(VirtualThreads.isYielded(step(thread)), "yield");
        expect(Thread.currentThread().equals(carrierSeen), "carrier");
        expect(VirtualThreads.isParked(step(thread)) && submitted == null, "park");
        // This also links the calls that wake and repair a thread, which later may have no memory to link with.
        expect(VirtualThreads.tryResume(thread), "resumption");
        expect(VirtualThreads.isParked(step(thread)), "second park");
        LockSupport.unpark(thread);
        expect(VirtualThreads.isTerminated(step(thread)), "exit");
    }

    private int step(Thread thread) {
        Runnable step = submitted;
        submitted = null;
        if (step == null) throw new IllegalStateException("a runnable virtual thread was not submitted");
        expect(VirtualThreads.threadOf(step).equals(thread), "step");
        step.run();
        return VirtualThreads.state(thread);
    }

    @Override
    public void execute(Runnable step) {
        submitted = step;
    }

    @Override
    @SuppressWarnings("ThreadPriorityCheck") // Yielding is what is tested.
    public void run() {
        carrierSeen = VirtualThreads.currentCarrier();
        Thread.yield();
        LockSupport.park();
        LockSupport.park();
    }

    private static void expect(boolean holds, String what) {
        if (!holds) throw new IllegalStateException("the self-test of a virtual thread's " + what + " failed");
    }
}

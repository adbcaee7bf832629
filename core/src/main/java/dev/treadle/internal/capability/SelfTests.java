package dev.treadle.internal.capability;

import dev.treadle.internal.jdk.Adoption;
import dev.treadle.internal.jdk.Allocations;
import dev.treadle.internal.jdk.ClassArchives;
import dev.treadle.internal.jdk.FirstVirtualThread;
import dev.treadle.internal.jdk.GarbageCollections;
import dev.treadle.internal.jdk.GcPauseCounter;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.JavaLauncher;
import dev.treadle.internal.jdk.JdkExecutors;
import dev.treadle.internal.jdk.JdkFrames;
import dev.treadle.internal.jdk.JdkMonitoring;
import dev.treadle.internal.jdk.JdkPatches;
import dev.treadle.internal.jdk.JdkPollers;
import dev.treadle.internal.jdk.JdkRoots;
import dev.treadle.internal.jdk.JdkThreads;
import dev.treadle.internal.jdk.JdkTimeouts;
import dev.treadle.internal.jdk.JfrOptions;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.MBeanServerHook;
import dev.treadle.internal.jdk.MainGoroutine;
import dev.treadle.internal.jdk.ManualStart;
import dev.treadle.internal.jdk.NativeCall;
import dev.treadle.internal.jdk.NativeMemory;
import dev.treadle.internal.jdk.OwnStack;
import dev.treadle.internal.jdk.Patch;
import dev.treadle.internal.jdk.Prefetch;
import dev.treadle.internal.jdk.RecordField;
import dev.treadle.internal.jdk.ScopedValues;
import dev.treadle.internal.jdk.SignalTrap;
import dev.treadle.internal.jdk.SocketIdentity;
import dev.treadle.internal.jdk.SpinHint;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.SwitchNotices;
import dev.treadle.internal.jdk.Synchronizers;
import dev.treadle.internal.jdk.ThisProcess;
import dev.treadle.internal.jdk.ThreadControl;
import dev.treadle.internal.jdk.ThreadPrint;
import dev.treadle.internal.jdk.ThreadTasks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.os.Affinity;
import dev.treadle.internal.os.KernelPoller;
import dev.treadle.internal.os.KernelSlice;
import dev.treadle.internal.os.NativeThreads;
import dev.treadle.internal.os.TcpSockets;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.os.UnixListener;
import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The test of each {@link Capability}. They run in the table's order, on platform threads, in a JVM without a scheduler. */
final class SelfTests {
    private static final long NAP_NANOS = 1_000_000;

    private SelfTests() {}

    static void javaBase() {
        JavaBase.openOnAnyRelease(MethodHandles.lookup());
    }

    static void adoption() throws Exception {
        for (Patch patch : List.of(new Adoption(), new FirstVirtualThread.Call(), new JdkMonitoring())) {
            JdkPatches.dryRun(patch);
        }
        expect(!ClassArchives.isTraining(), "the JVM says that it writes a class archive");
    }

    static void timeouts() {
        var asked = new AtomicBoolean();
        JdkTimeouts.install((_, _) -> {
            asked.set(true);
            return null;
        });
        Thread sleeper = runUntilItWaits(() -> LockSupport.parkNanos(TimeUnit.HOURS.toNanos(1)));
        expect(asked.get() && sleeper.isAlive(), "a timed park did not ask for a timer");
    }

    /** Recurses until the guard objects. The stack overflows if it never does. */
    static void stackGuard() {
        if (StackGuard.suffices()) stackGuard();
    }

    static void lockOwners() {
        var lock = new ReentrantLock();
        lock.lock();
        try {
            Thread owner = Locks.awaitedOwner(runUntilItWaits(lock::lock));
            expect(Thread.currentThread().equals(owner), "a waiter did not show the lock's owner");
            expect(List.of(Locks.platformThreads()).contains(owner), "a platform thread is not listed");
        } finally {
            lock.unlock();
        }
    }

    static void stacks() {
        var monitor = new Object();
        var bytes = new AtomicLong(-1);
        Thread holder = runUntilItWaits(() -> {
            synchronized (monitor) {
                bytes.set(OwnStack.bytesOnHeap());
                LockSupport.park();
            }
        });
        expect(bytes.get() == 0, "a new thread has frames on the heap");
        expect(Stacks.waitsWithoutLimit(holder), "a parked thread does not seem to wait");
        expect(Stacks.monitorsOf(holder).owned().equals(List.of(monitor)), "a thread's monitor is not listed");
    }

    static void manualStart() {
        Thread thread = VirtualThreads.unstarted(Runnable::run, null, ManualStart::enlist);
        Runnable step = ManualStart.prepare(thread);
        ManualStart.markStarted(thread);
        step.run();
        expect(thread.getState() == Thread.State.TERMINATED, "the thread did not run");
    }

    static void recordFields() {
        record Sample(@Nullable String text) {}
        var sample = new Sample(null);
        RecordField.of(sample, "text").set(sample, "set");
        expect("set".equals(sample.text()), "the component did not change");
    }

    static void scopedValues() throws InterruptedException {
        ScopedValue<Boolean> value = ScopedValue.newInstance();
        var bound = new AtomicBoolean();
        Thread heir = Thread.ofPlatform().unstarted(() -> bound.set(value.isBound()));
        ScopedValue.where(value, true).run(() -> ScopedValues.passTo(heir));
        heir.start();
        heir.join();
        expect(bound.get(), "the new thread has no binding");
    }

    static void signals() {
        var trap = new SignalTrap("TERM", _ -> false);
        trap.set();
        trap.release();
    }

    static void fastSwitches() throws Throwable {
        List<Patch> patches = SwitchNotices.patches();
        expect(!patches.isEmpty(), "the JVM does not describe its threads");
        for (Patch patch : patches) JdkPatches.dryRun(patch);
    }

    static void spinHint() throws Exception {
        for (Patch patch : SpinHint.patches()) JdkPatches.dryRun(patch);
    }

    static void prefetch() throws Throwable {
        Throwable misfit = Prefetch.misfit();
        if (misfit != null) throw misfit;
        var _ = Prefetch.thread(runUntilItWaits(LockSupport::park));
    }

    static void nativeCalls() {
        long pid = (int) NativeCall.call(NativeCall.inLibc("getpid"), 0, 0, 0, 0, 0, 0);
        expect(pid == ProcessHandle.current().pid(), "getpid gave another number than the JDK");
        NativeMemory.free(NativeMemory.allocate(Long.BYTES));
    }

    /** Takes the descriptor of a pipe that a virtual thread waits for, and has the kernel's poller report on it. */
    static void netpoller() throws IOException {
        expect(KernelPoller.exists(), "Treadle has no poller for this system");
        var awaited = new AtomicInteger(-1);
        JdkPollers.install(new JdkPollers.Provider() {
            @Override
            public boolean beginWait(int descriptor, boolean forWriting, @Nullable FileDescriptor socket) {
                return awaited.compareAndSet(-1, descriptor);
            }

            @Override
            public boolean endWait(int descriptor, boolean forWriting) {
                return false;
            }
        });
        Pipe pipe = Pipe.open();
        runUntilItWaits(new FutureTask<>(() -> pipe.source().read(ByteBuffer.allocate(1))));
        expect(awaited.get() >= 0, "the JDK did not offer a wait");
        KernelPoller kernel = Objects.requireNonNull(KernelPoller.open(), "out of descriptors");
        KernelPoller.EventBatch events = kernel.newBatch();
        expect(kernel.arm(awaited.get(), false, false) && !events.await(0), "an empty pipe is ready");
        pipe.sink().write(ByteBuffer.allocate(1));
        var ready = new ArrayList<Integer>();
        if (events.await(0)) events.drain((descriptor, _) -> ready.add(descriptor));
        expect(ready.equals(List.of(awaited.get())) && !events.await(0), "a ready pipe was not reported once");
        kernel.interrupt();
        expect(
                events.await(NAP_NANOS) && events.takeInterrupt() && !events.await(0),
                "an interrupt was not reported once");
        events.free();
        kernel.close();
    }

    static void socketIdentity() throws Exception {
        JdkPatches.dryRun(new SocketIdentity());
    }

    static void suspension() throws Exception {
        var test = new SuspensionTest();
        test.start();
        test.result.get();
    }

    static void threadProbe() {
        ThreadProbe.link(false);
        ThreadProbe probe = ThreadProbe.ofCurrentThread(false);
        expect(probe.asksKernel(), "there is no /proc/thread-self");
        expect(!probe.isAsleep(Long.MAX_VALUE), "a running thread seems asleep");
        long start = probe.cpuNanos();
        while (probe.cpuNanos() <= start) Thread.onSpinWait();
    }

    static void kernelSlices() {
        KernelSlice.link();
        expect(KernelSlice.isLinked(), "this is not Linux on a known processor, or system calls are filtered");
    }

    static void affinity() {
        expect(Affinity.allowedCpus().isPresent(), "/proc does not list the CPUs");
    }

    static void allocations() {
        long before = Allocations.of(Thread.currentThread());
        expect(before >= 0, "the JVM does not tell");
        var kept = new ArrayList<byte[]>(); // The count moves only when an allocation buffer is used up.
        while (Allocations.of(Thread.currentThread()) <= before) {
            expect(kept.size() < 64, "the count stands still");
            kept.add(new byte[1 << 20]);
        }
    }

    static void collections() throws InterruptedException {
        var noticed = new CountDownLatch(1);
        GarbageCollections.afterNext(noticed::countDown);
        System.gc();
        noticed.await();
    }

    static void launcher() throws Exception {
        Class<?> main = JavaLauncher.loadMainClass(JavaLauncher.Mode.CLASS, CapabilityReport.class.getName());
        expect(JavaLauncher.mainMethod(main).getName().equals("main"), "the JDK chose another method");
        JdkPatches.dryRun(new MainGoroutine());
    }

    static void controlSocket() throws IOException {
        Path directory = Files.createTempDirectory("treadle");
        Path path = directory.resolve("test.sock");
        try {
            expect(
                    Files.getAttribute(directory, "unix:uid").equals((int) ThisProcess.userId()),
                    "the user's id is wrong");
            expect(ThisProcess.atExit(() -> {}), "the JDK has no free slot for a shutdown hook");
            UnixListener listener = UnixListener.bindFirstFree(path).listener();
            SocketChannel.open(UnixDomainSocketAddress.of(path)).close();
            listener.awaitChannel().accept().close();
            listener.close();
        } finally {
            Files.deleteIfExists(path);
            Files.delete(directory);
        }
    }

    static void platformServer() throws Throwable {
        JdkPatches.dryRun(new MBeanServerHook());
        var _ = ManagementFactory.getPlatformMBeanServer();
        expect(MBeanServerHook.exists(), "the server is not seen");
    }

    static void tracing() {
        Runnable task = LockSupport::park;
        expect(task.equals(ThreadTasks.of(runUntilItWaits(task))), "a thread's task is not found");
        expect(task.getClass().getName().contains(ThreadTasks.LAMBDA_MARK), "a lambda's class has another name");
        System.gc();
        expect(
                GcPauseCounter.all().stream()
                        .anyMatch(counter -> counter.lastPause().number() > 0),
                "no pause was counted");
    }

    static void jfrStackDepth() {
        JfrOptions.raiseStackDepth(100);
        expect(JfrOptions.stackDepth() == 100, "the depth has not changed");
    }

    static void roots() {
        Thread parked = runUntilItWaits(LockSupport::park);
        expect(JdkRoots.trackedThreads().contains(parked), "a virtual thread is not tracked");
        expect(JdkRoots.runsFinalizers(), "finalization is off");
        expect(
                !JdkRoots.hasShutdownHook() && !JdkRoots.hasSignalHandler(),
                "the JDK has a hook or handler that is not known");
    }

    static void frameNames() throws IOException {
        Pipe pipe = Pipe.open();
        expectWait("IO wait", () -> pipe.source().read(ByteBuffer.allocate(1)));
        expectWait("LinkedBlockingQueue.take", () -> new LinkedBlockingQueue<Integer>().take());
        expectWait("sleep", () -> {
            Thread.sleep(Duration.ofHours(1));
            return 0;
        });
        Thread waiter = runUntilItWaits(new FutureTask<Integer>(() -> {
            synchronized (pipe) {
                while (true) pipe.wait();
            }
        }));
        expect(JdkFrames.isObjectWait(Stacks.of(waiter)[0]), "Object.wait has another innermost frame");
    }

    static void waitOwners() throws Exception {
        var lock = new ReentrantReadWriteLock();
        lock.readLock().lock();
        Thread upgrader = runUntilItWaits(() -> {
            lock.readLock().lock();
            lock.writeLock().lock();
        });
        Object blocker = LockSupport.getBlocker(upgrader);
        expect(
                Thread.currentThread().equals(Synchronizers.firstReader(blocker))
                        && Synchronizers.isLaterReader(blocker, upgrader),
                "a lock's readers were not found");
        var release = new CountDownLatch(1);
        try (ExecutorService pool = Executors.newFixedThreadPool(1)) {
            try {
                var _ = pool.submit(() -> release.await(1, TimeUnit.MINUTES));
                Future<Integer> queued = pool.submit(() -> 0);
                Thread waiter = runUntilItWaits(new FutureTask<>(queued::get));
                var found = new ArrayList<Thread>();
                for (Object task : JdkExecutors.queuedTasks(pool)) JdkExecutors.forEachWaiter(task, found::add);
                expect(found.equals(List.of(waiter)), "the waiter for a queued task was not found");
                queued.cancel(false);
            } finally {
                release.countDown();
            }
        }
    }

    static void threadPrint() {
        synchronized (SelfTests.class) {
            ThreadPrint.Entry own =
                    ThreadPrint.take().entries().get(Thread.currentThread().threadId());
            String type = ThreadPrint.typeOf(SelfTests.class);
            expect(
                    own != null
                            && own.owned().stream().anyMatch(held -> held.type().equals(type)),
                    "a monitor was not printed");
        }
    }

    /** It only links and makes the calls, since nothing may listen on a port unless asked to. */
    static void tcpState() {
        expect(new TcpSockets().describe(-1) == null, "a closed descriptor was taken for a connection");
    }

    /** Only the threads in the root group are the JDK's for certain. One may be busy for a moment. */
    static void threadNames() {
        for (Thread thread : Locks.platformThreads()) {
            ThreadGroup group = thread.getThreadGroup();
            if (group == null || group.getParent() != null) continue;
            for (int i = 0; i < 1000 && !JdkThreads.isIdle(thread); i++) LockSupport.parkNanos(NAP_NANOS);
            expect(JdkThreads.isIdle(thread), "the thread " + thread.getName() + " is not known");
        }
        for (int i = 0; NativeThreads.existBeyond(Locks.platformThreads()); i++) {
            expect(i < 1000, "the JVM has a hidden thread that is not known");
            LockSupport.parkNanos(NAP_NANOS);
        }
    }

    private static void expectWait(String name, Callable<Integer> wait) {
        String found = JdkFrames.waitName(Stream.of(Stacks.of(runUntilItWaits(new FutureTask<>(wait))))
                .filter(frame -> !JdkFrames.isPlumbing(frame))
                .toList());
        expect(found.equals(name), name + " was taken for " + found);
    }

    /** Runs a virtual thread on the calling thread up to its first wait, and never again. */
    private static Thread runUntilItWaits(Runnable body) {
        var steps = new ConcurrentLinkedQueue<Runnable>();
        Thread thread = VirtualThreads.unstarted(steps::add, null, body);
        thread.start();
        steps.remove().run();
        return thread;
    }

    private static void expect(boolean holds, String otherwise) {
        if (!holds) throw new IllegalStateException(otherwise);
    }

    /** Stops a thread that counts, and lets it go on. */
    private static final class SuspensionTest extends ThreadControl {
        final FutureTask<Boolean> result = new FutureTask<>(this::test);
        private final AtomicLong count = new AtomicLong();

        SuspensionTest() {
            super(Objects.requireNonNull(Thread.currentThread().getThreadGroup()), "treadle-self-test");
        }

        @Override
        public void run() {
            result.run();
        }

        private boolean test() throws CapabilityTakenException {
            connect(null);
            var _ = countedLoopsPoll();
            Thread counter = Thread.ofPlatform().daemon().start(() -> {
                while (!result.isDone()) count.incrementAndGet();
            });
            while (count.get() == 0) LockSupport.parkNanos(NAP_NANOS);
            long address = addressOf(counter);
            expect(suspendThread(address), "JVMTI did not suspend a thread");
            long stoppedAt = count.get();
            LockSupport.parkNanos(20 * NAP_NANOS);
            boolean stood = count.get() == stoppedAt;
            expect(resumeThread(address) && stood, "a suspended thread ran on, or was not resumed");
            while (count.get() == stoppedAt) LockSupport.parkNanos(NAP_NANOS);
            return true;
        }
    }
}

package dev.treadle.internal.kit;

import static dev.treadle.internal.kit.HookClass.call;

import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.JdkPatches;
import dev.treadle.internal.jdk.UnsupportedJvmException;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Has the JDK's classes and Treadle's own call {@link TestHooks}. Only the test kit asks for this, so a production JVM
 * holds none of it.
 */
public final class TestPatches {
    static final String CONCURRENT = "java.util.concurrent.";
    static final ClassDesc THREAD = ClassDesc.of(Thread.class.getName());

    private static final String VIRTUAL_THREAD = "java.lang.VirtualThread";
    private static final String SYNCHRONIZER = CONCURRENT + "locks.AbstractQueuedSynchronizer";

    private static final List<String> CONCURRENT_CLOCK_READERS = List.of(
            "AbstractExecutorService",
            "CompletableFuture",
            "CompletableFuture$Signaller",
            "Exchanger",
            "ForkJoinPool",
            "ForkJoinTask",
            "FutureTask",
            "LinkedTransferQueue$DualNode",
            "Phaser$QNode",
            "SubmissionPublisher$BufferedSubscription",
            "ThreadPerTaskExecutor",
            "locks.AbstractQueuedLongSynchronizer",
            "locks.AbstractQueuedLongSynchronizer$ConditionObject",
            "locks.AbstractQueuedSynchronizer",
            "locks.AbstractQueuedSynchronizer$ConditionObject",
            "locks.LockSupport",
            "locks.StampedLock");

    /** The JDK's other readers, such as its caches, TLS and sockets, are shared with the outside and stay real. */
    private static final List<String> OTHER_CLOCK_READERS = List.of(
            VIRTUAL_THREAD,
            "java.lang.Thread",
            "java.lang.ref.ReferenceQueue",
            "java.time.Clock$SystemClock",
            "java.time.Clock$SystemInstantSource",
            "java.util.Date",
            "java.util.GregorianCalendar",
            "java.util.JapaneseImperialCalendar",
            "java.util.TimerThread",
            "sun.util.locale.provider.CalendarProviderImpl");

    private static final List<String> LOCKS = List.of(
            "Semaphore",
            "locks.ReentrantLock",
            "locks.ReentrantReadWriteLock$ReadLock",
            "locks.ReentrantReadWriteLock$WriteLock",
            "locks.StampedLock");

    private final PatchList list = new PatchList();

    /** Has a class read the test's clocks. */
    public TestPatches redirectClocks(Class<?> type) {
        redirectClocks(type.getName(), "nanos");
        return this;
    }

    /** Has the methods whose names match call {@link TestHooks#beforeOperation} first. */
    public TestPatches announce(Class<?> type, String methods) {
        list.first(type.getName(), methods, code -> call(code, "operation"));
        return this;
    }

    /** Has the methods whose names match call {@link TestHooks#unparked} last, with their first variable. */
    public TestPatches reportUnpark(Class<?> type, String methods) {
        list.last(type.getName(), methods, code -> call(code.aload(0), "unparked"));
        return this;
    }

    /** Has the methods whose names match call {@link TestHooks#started} last, with their first variable. */
    public TestPatches reportStart(Class<?> type, String methods) {
        list.last(type.getName(), methods, code -> call(code.aload(0), "started"));
        return this;
    }

    /** Has a kind of {@code Reference} pass its constructor's first argument to {@link TestHooks#keepReachable}. */
    public TestPatches keepReferents(Class<?> type) {
        list.last(type.getName(), "<init>", code -> call(code.aload(1), "watchedByCollector"));
        return this;
    }

    /**
     * Patches the classes that were named and the JDK's, and rewrites the project's and its libraries', for the rest of
     * the JVM's life. Call it once.
     */
    public ClassRewriter install() {
        Instrumentation instrumentation = requireAgent();
        try {
            HookClass.define();
            // Every thread is about to use these, also where no class can be loaded.
            for (Class<?> type :
                    List.of(Hooks.class, Callers.class, StandIns.class, Unblocker.class, UnclaimedPools.class)) {
                MethodHandles.lookup().ensureInitialized(type);
            }
            addClocks();
            addChance();
            addLocks();
            ThreadPatches.addTo(list);
            JdkPatches.install(list.patches);
        } catch (Exception e) {
            throw JavaBase.mismatch(e);
        }
        return ClassRewriter.install(instrumentation);
    }

    /** Throws, with the remedy, unless Treadle's agent runs. */
    public static Instrumentation requireAgent() {
        Instrumentation instrumentation = JdkPatches.instrumentation();
        if (instrumentation != null) return instrumentation;
        throw new UnsupportedJvmException("Virtual time needs Treadle's agent, to redirect the JDK's clock. Start the"
                + " test JVM with -javaagent:treadle.jar, and without -Dtreadle.enabled=false.");
    }

    private void addClocks() {
        for (String name : CONCURRENT_CLOCK_READERS) redirectClocks(CONCURRENT + name, "waitNanos");
        for (String name : OTHER_CLOCK_READERS) redirectClocks(name, "waitNanos");
        redirectClocks(CONCURRENT + "DelayScheduler", "nanos");
        redirectClocks(CONCURRENT + "ScheduledThreadPoolExecutor$ScheduledFutureTask", "nanos");
        list.replaceCalls(
                CONCURRENT + "ScheduledThreadPoolExecutor",
                "System.nanoTime",
                (code, read) -> call(code.with(read).aload(0), "poolNanos"));
        list.replaceCalls(
                "java.util.Timer",
                "System.currentTimeMillis",
                (code, read) -> call(
                        code.with(read)
                                .aload(0)
                                .getfield(
                                        ClassDesc.of("java.util.Timer"),
                                        "thread",
                                        ClassDesc.of("java.util.TimerThread")),
                        "timerMillis"));
        list.last("java.time.Clock", "currentInstant", code -> call(code, "instant"));
        list.first(
                VIRTUAL_THREAD,
                "parkOnCarrierThread",
                code -> call(code.lload(2), "pinned").lstore(2));
        // The JDK spins through a wait's last microsecond, which a virtual clock would never let pass.
        list.replace(
                CONCURRENT + "LinkedTransferQueue$DualNode",
                "await",
                element -> element instanceof ConstantInstruction constant
                        && constant.constantValue().equals(1024L),
                (code, _) -> code.lconst_0());
    }

    private void addChance() {
        list.last(CONCURRENT + "ThreadLocalRandom", "nextSeed", code -> call(code, "random"));
        list.last("java.lang.Math", "random", code -> call(code, "randomFraction"));
        list.replace(
                "java.util.Random",
                "<init>\\(\\)V",
                element -> element instanceof Instruction mix && mix.opcode() == Opcode.LXOR,
                (code, mix) -> call(code.with(mix), "randomSeed"));
        // The levels of a skip list decide how often it calls the test's comparator.
        list.mapResults(CONCURRENT + "ConcurrentSkipListMap", "ThreadLocalRandom.nextSecondarySeed", "randomBits");
        // A cleaner shuts these down once the program has dropped them.
        for (String name : List.of("java.util.Timer", CONCURRENT + "Executors$AutoShutdownDelegatedExecutorService")) {
            list.last(name, "<init>", code -> call(code.aload(0), "watchedByCollector"));
        }
    }

    private void addLocks() {
        for (String name : LOCKS) {
            String lock = CONCURRENT + name;
            list.first(
                    lock,
                    "(lock|readLock|writeLock|acquire)(Interruptibly|Uninterruptibly)?",
                    code -> call(code, "jdkLock"));
            list.first(lock, "try(Read|Write)?Lock|tryAcquire", code -> call(code, "jdkTry"));
            list.first(lock, "unlock(Read|Write)?|release", code -> call(code, "jdkUnlock"));
        }
        reportUnpark(LockSupport.class, "unpark");
        ClassDesc node = ClassDesc.of(SYNCHRONIZER).nested("Node");
        list.first(SYNCHRONIZER, "enqueue", code -> call(code.aload(1).getfield(node, "waiter", THREAD), "signalled"));
        reportStart(Thread.class, "start");
        list.last(VIRTUAL_THREAD, "start\\(Ljdk.*", code -> call(code.aload(0), "started"));
        // Only the JDK's unblocker thread calls these two, one after the other.
        list.first(VIRTUAL_THREAD, "compareAndSetOnWaitingList", code -> call(code.aload(0), "unblocking"));
        list.last(VIRTUAL_THREAD, "unblock", code -> call(code.aconst_null(), "unblocking"));
    }

    private void redirectClocks(String className, String nanosHook) {
        list.replaceCalls(className, "System.nanoTime|System.currentTimeMillis", (code, read) -> {
            boolean nanos = ((InvokeInstruction) read).name().equalsString("nanoTime");
            call(code.with(read), nanos ? nanosHook : "millis");
        });
    }
}

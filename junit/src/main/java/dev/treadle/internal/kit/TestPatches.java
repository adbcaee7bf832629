package dev.treadle.internal.kit;

import static dev.treadle.internal.kit.TestHookFields.mapLong;
import static dev.treadle.internal.kit.TestHookFields.passFirstLocal;
import static dev.treadle.internal.kit.TestHookFields.run;
import static dev.treadle.internal.kit.TestHookFields.setUnblocking;

import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.JdkPatches;
import dev.treadle.internal.jdk.Patch;
import dev.treadle.internal.jdk.UnsupportedJvmException;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Has the JDK's classes and Treadle's own call {@link TestHooks}. Only the test kit asks for this, so a production JVM
 * holds none of it.
 */
public final class TestPatches {
    private static final String CONCURRENT = "java.util.concurrent.";
    private static final String VIRTUAL_THREAD = "java.lang.VirtualThread";

    /** Those that read a clock, but for {@code DelayScheduler}, whose own thread must agree with its callers. */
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
            "ScheduledThreadPoolExecutor",
            "ScheduledThreadPoolExecutor$ScheduledFutureTask",
            "SubmissionPublisher$BufferedSubscription",
            "ThreadPerTaskExecutor",
            "locks.AbstractQueuedLongSynchronizer",
            "locks.AbstractQueuedLongSynchronizer$ConditionObject",
            "locks.AbstractQueuedSynchronizer",
            "locks.AbstractQueuedSynchronizer$ConditionObject",
            "locks.LockSupport",
            "locks.StampedLock");

    private static final List<String> OTHER_CLOCK_READERS = List.of(
            VIRTUAL_THREAD, "java.lang.Thread", "java.time.Clock$SystemClock", "java.time.Clock$SystemInstantSource");

    private static final List<String> LOCKS = List.of(
            "Semaphore",
            "locks.ReentrantLock",
            "locks.ReentrantReadWriteLock$ReadLock",
            "locks.ReentrantReadWriteLock$WriteLock",
            "locks.StampedLock");

    private final List<Patch> patches = new ArrayList<>();

    /** Has a class read the test's clocks. */
    public TestPatches redirectClocks(Class<?> type) {
        patches.add(new RedirectClocks(type.getName()));
        return this;
    }

    /** Has the methods whose names match call {@link TestHooks#beforeOperation} first. */
    public TestPatches announce(Class<?> type, String methods) {
        return first(type.getName(), methods, code -> run(code, "operation"));
    }

    /** Has the methods whose names match call {@link TestHooks#unparked} last, with their first variable. */
    public TestPatches reportUnpark(Class<?> type, String methods) {
        return last(type.getName(), methods, code -> passFirstLocal(code, "unparked"));
    }

    /** Has the methods whose names match call {@link TestHooks#started} last, with their first variable. */
    public TestPatches reportStart(Class<?> type, String methods) {
        return last(type.getName(), methods, code -> passFirstLocal(code, "started"));
    }

    /** Patches the classes that were named, the JDK's, and the loops under test, for the rest of the JVM's life. Call it once. */
    public void install() {
        Instrumentation instrumentation = requireAgent();
        try {
            TestHookFields.define();
            addJdkPatches();
            JdkPatches.install(patches);
        } catch (Exception e) {
            throw JavaBase.mismatch(e);
        }
        LoopChecks.install(instrumentation);
    }

    /** Throws, with the remedy, unless Treadle's agent runs. */
    public static Instrumentation requireAgent() {
        Instrumentation instrumentation = JdkPatches.instrumentation();
        if (instrumentation != null) return instrumentation;
        throw new UnsupportedJvmException("Virtual time needs Treadle's agent, to redirect the JDK's clock. Start the"
                + " test JVM with -javaagent:treadle.jar, and without -Dtreadle.enabled=false.");
    }

    private void addJdkPatches() {
        for (String name : CONCURRENT_CLOCK_READERS) patches.add(new RedirectClocks(CONCURRENT + name));
        for (String name : OTHER_CLOCK_READERS) patches.add(new RedirectClocks(name));
        for (String name : LOCKS) {
            String lock = CONCURRENT + name;
            first(
                    lock,
                    "(lock|readLock|writeLock|acquire)(Interruptibly|Uninterruptibly)?",
                    code -> run(code, "jdkLock"));
            first(lock, "try(Read|Write)?Lock|tryAcquire", code -> run(code, "jdkTry"));
            first(lock, "unlock(Read|Write)?|release", code -> run(code, "jdkUnlock"));
        }
        last("java.time.Clock", "currentInstant", TestHookFields::mapInstant);
        last(CONCURRENT + "ThreadLocalRandom", "nextSeed", code -> mapLong(code, "random"));
        patches.add(new NeverSpinOnTheClock());
        first(CONCURRENT + "ForkJoinPool", "signalWork|scheduleDelayedTask", code -> run(code, "forkJoin"));
        first(CONCURRENT + "ThreadPoolExecutor", "execute", code -> passFirstLocal(code, "submitting"));
        first(CONCURRENT + "ThreadPoolExecutor", "runWorker", code -> passFirstLocal(code, "working"));
        reportUnpark(LockSupport.class, "unpark");
        first(
                CONCURRENT + "locks.AbstractQueuedSynchronizer",
                "enqueue",
                code -> TestHookFields.passWaiter(code, "signalled"));
        reportStart(Thread.class, "start");
        last(VIRTUAL_THREAD, "start\\(Ljdk.*", code -> passFirstLocal(code, "started"));
        first(
                VIRTUAL_THREAD,
                "parkOnCarrierThread",
                code -> mapLong(code.lload(2), "pinned").lstore(2));
        // Only the JDK's unblocker thread calls these two, one after the other.
        first(VIRTUAL_THREAD, "compareAndSetOnWaitingList", code -> setUnblocking(code.aload(0)));
        last(VIRTUAL_THREAD, "unblock", code -> setUnblocking(code.aconst_null()));
    }

    private TestPatches first(String className, String methods, Consumer<CodeBuilder> prologue) {
        patches.add(new KitPatch(className, methods) {
            @Override
            protected boolean prepend(CodeBuilder code) {
                prologue.accept(code);
                return true;
            }
        });
        return this;
    }

    private TestPatches last(String className, String methods, Consumer<CodeBuilder> epilogue) {
        patches.add(new KitPatch(className, methods) {
            @Override
            protected boolean replace(CodeBuilder code, CodeElement element) {
                if (!(element instanceof ReturnInstruction)) return false;
                epilogue.accept(code);
                code.with(element);
                return true;
            }
        });
        return this;
    }

    /** Selects methods by a regular expression, for their name with or without the descriptor. */
    private abstract static class KitPatch extends Patch {
        private final Pattern names;

        KitPatch(String className, String methods) {
            super(className, methods);
            names = Pattern.compile(methods);
        }

        @Override
        protected boolean selects(MethodModel candidate) {
            String name = candidate.methodName().stringValue();
            return names.matcher(name).matches()
                    || names.matcher(name + candidate.methodType()).matches();
        }

        @Override
        protected String hooksClass() {
            return TestHookFields.NAME;
        }
    }

    private static final class RedirectClocks extends KitPatch {
        RedirectClocks(String className) {
            super(className, "(any method that reads a clock)");
        }

        @Override
        protected boolean selects(MethodModel candidate) {
            return candidate.code().stream().flatMap(CodeModel::elementStream).anyMatch(RedirectClocks::isClockRead);
        }

        @Override
        protected boolean replace(CodeBuilder code, CodeElement element) {
            if (!isClockRead(element)) return false;
            mapLong(code.with(element), ((InvokeInstruction) element).name().stringValue());
            return true;
        }

        private static boolean isClockRead(CodeElement element) {
            return element instanceof InvokeInstruction call
                    && call.owner().name().equalsString("java/lang/System")
                    && (call.name().equalsString("nanoTime") || call.name().equalsString("currentTimeMillis"));
        }
    }

    /** The JDK spins through a wait's last microsecond, which a virtual clock would never let pass. */
    private static final class NeverSpinOnTheClock extends KitPatch {
        NeverSpinOnTheClock() {
            super(CONCURRENT + "LinkedTransferQueue$DualNode", "await");
        }

        @Override
        protected boolean replace(CodeBuilder code, CodeElement element) {
            if (!(element instanceof ConstantInstruction constant
                    && constant.constantValue().equals(1024L))) return false;
            code.lconst_0();
            return true;
        }
    }
}

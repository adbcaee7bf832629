package dev.treadle.internal.jdk;

import static dev.treadle.internal.jdk.TestHookFields.mapLong;
import static dev.treadle.internal.jdk.TestHookFields.passFirstLocal;
import static dev.treadle.internal.jdk.TestHookFields.run;
import static dev.treadle.internal.jdk.TestHookFields.setUnblocking;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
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

    /** A change to some methods of a class, of which there must be one. */
    private record Rule(String methods, Predicate<MethodModel> applies, CodeTransform change) {}

    private final Map<Class<?>, List<Rule>> rules = new HashMap<>();

    /** Has a class read the test's clocks. */
    public TestPatches redirectClocks(Class<?> type) {
        return add(type, new Rule("that reads a clock", TestPatches::readsClock, TestPatches::redirectClock));
    }

    /** Has the methods whose names match call {@link TestHooks#beforeOperation} first. */
    public TestPatches announce(Class<?> type, String methods) {
        return add(type, methods, first(code -> run(code, "operation")));
    }

    /** Has the methods whose names match call {@link TestHooks#unparked} last, with their first variable. */
    public TestPatches reportUnpark(Class<?> type, String methods) {
        return add(type, methods, last(code -> passFirstLocal(code, "unparked")));
    }

    /** Has the methods whose names match call {@link TestHooks#started} last, with their first variable. */
    public TestPatches reportStart(Class<?> type, String methods) {
        return add(type, methods, last(code -> passFirstLocal(code, "started")));
    }

    /** Patches the classes that were named, and the JDK's, for the rest of the JVM's life. Call it once. */
    public void install() {
        JdkPatches.Retransformer agent = agent();
        try {
            TestHookFields.define();
            addJdkRules();
            agent.rewrite(Set.copyOf(rules.keySet()), this::rewrite);
        } catch (Exception e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Lets the kit change the classes under test. */
    public static Instrumentation instrumentation() {
        return agent().instrumentation();
    }

    /** Writes a call of {@link TestHooks#inLoop}, which any class can make once {@link #install} has run. */
    public static void announceLoop(CodeBuilder code) {
        run(code, "loop");
    }

    private static JdkPatches.Retransformer agent() {
        JdkPatches.Retransformer agent = JdkPatches.agent();
        if (agent != null) return agent;
        throw new UnsupportedJvmException("Virtual time needs Treadle's agent, to redirect the JDK's clock. Start the"
                + " test JVM with -javaagent:treadle.jar, and without -Dtreadle.enabled=false.");
    }

    private void addJdkRules() throws ClassNotFoundException {
        for (String name : CONCURRENT_CLOCK_READERS) redirectClocks(JavaBase.load(CONCURRENT + name));
        for (String name : OTHER_CLOCK_READERS) redirectClocks(JavaBase.load(name));
        for (String name : LOCKS) {
            add(
                    CONCURRENT + name,
                    "(lock|readLock|writeLock|acquire)(Interruptibly|Uninterruptibly)?",
                    first(code -> run(code, "jdkLock")));
            add(CONCURRENT + name, "try(Read|Write)?Lock|tryAcquire", first(code -> run(code, "jdkTry")));
            add(CONCURRENT + name, "unlock(Read|Write)?|release", first(code -> run(code, "jdkUnlock")));
        }
        add("java.time.Clock", "currentInstant", last(TestHookFields::mapInstant));
        add(CONCURRENT + "ThreadLocalRandom", "nextSeed", last(code -> mapLong(code, "random")));
        add(CONCURRENT + "LinkedTransferQueue$DualNode", "await", TestPatches::neverSpinOnTheClock);
        add(CONCURRENT + "ForkJoinPool", "signalWork|scheduleDelayedTask", first(code -> run(code, "forkJoin")));
        reportUnpark(JavaBase.load(CONCURRENT + "locks.LockSupport"), "unpark");
        add(
                CONCURRENT + "locks.AbstractQueuedSynchronizer",
                "enqueue",
                first(code -> TestHookFields.passWaiter(code, "signalled")));
        add("java.lang.Thread", "start", last(code -> passFirstLocal(code, "started")));
        add(VIRTUAL_THREAD, "start\\(Ljdk.*", last(code -> passFirstLocal(code, "started")));
        add(
                VIRTUAL_THREAD,
                "parkOnCarrierThread",
                first(code -> mapLong(code.lload(2), "pinned").lstore(2)));
        // Only the Unblocker calls these two, one after the other.
        add(VIRTUAL_THREAD, "compareAndSetOnWaitingList", first(code -> setUnblocking(code.aload(0))));
        add(VIRTUAL_THREAD, "unblock", last(code -> setUnblocking(code.aconst_null())));
    }

    private void add(String className, String methods, CodeTransform change) throws ClassNotFoundException {
        add(JavaBase.load(className), methods, change);
    }

    private TestPatches add(Class<?> type, String methods, CodeTransform change) {
        Pattern names = Pattern.compile(methods);
        return add(type, new Rule(methods, method -> matches(method, names), change));
    }

    private TestPatches add(Class<?> type, Rule rule) {
        rules.computeIfAbsent(type, _ -> new ArrayList<>()).add(rule);
        return this;
    }

    private byte[] rewrite(Class<?> type, byte[] bytes) {
        List<Rule> own = rules.getOrDefault(type, List.of());
        var unused = new ArrayList<>(own);
        // Stack maps of the application's classes may name classes that only their own loader sees.
        ClassFile classFile = ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(
                ClassHierarchyResolver.ofClassLoading(TestPatches.class.getClassLoader())));
        byte[] patched = classFile.transformClass(ClassFile.of().parse(bytes), (builder, member) -> {
            CodeTransform change = null;
            for (Rule rule : own) {
                if (!(member instanceof MethodModel method && rule.applies().test(method))) continue;
                unused.removeIf(other -> other.methods().equals(rule.methods()));
                change = change == null ? rule.change() : change.andThen(rule.change());
            }
            if (change == null) builder.with(member);
            else builder.transformMethod((MethodModel) member, MethodTransform.transformingCode(change));
        });
        if (unused.isEmpty()) return patched;
        throw new IllegalStateException(
                type.getName() + " has no method " + unused.getFirst().methods());
    }

    private static boolean matches(MethodModel method, Pattern names) {
        String name = method.methodName().stringValue();
        return names.matcher(name).matches()
                || names.matcher(name + method.methodType()).matches();
    }

    private static boolean readsClock(MethodModel method) {
        return method.code().stream().flatMap(CodeModel::elementStream).anyMatch(TestPatches::isClockRead);
    }

    private static boolean isClockRead(CodeElement element) {
        return element instanceof InvokeInstruction call
                && call.owner().name().equalsString("java/lang/System")
                && (call.name().equalsString("nanoTime") || call.name().equalsString("currentTimeMillis"));
    }

    private static CodeTransform first(Consumer<CodeBuilder> prologue) {
        return new CodeTransform() {
            @Override
            public void atStart(CodeBuilder code) {
                prologue.accept(code);
            }

            @Override
            public void accept(CodeBuilder code, CodeElement element) {
                code.with(element);
            }
        };
    }

    private static CodeTransform last(Consumer<CodeBuilder> epilogue) {
        return (code, element) -> {
            if (element instanceof ReturnInstruction) epilogue.accept(code);
            code.with(element);
        };
    }

    private static void redirectClock(CodeBuilder code, CodeElement element) {
        code.with(element);
        if (isClockRead(element))
            mapLong(code, ((InvokeInstruction) element).name().stringValue());
    }

    /** The JDK spins through a wait's last microsecond, which a virtual clock would never let pass. */
    private static void neverSpinOnTheClock(CodeBuilder code, CodeElement element) {
        if (element instanceof ConstantInstruction constant
                && constant.constantValue().equals(1024L)) code.lconst_0();
        else code.with(element);
    }
}

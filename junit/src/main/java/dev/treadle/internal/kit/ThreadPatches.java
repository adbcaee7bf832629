package dev.treadle.internal.kit;

import static dev.treadle.internal.kit.HookClass.call;
import static dev.treadle.internal.kit.PatchList.isCall;
import static dev.treadle.internal.kit.TestPatches.CONCURRENT;
import static dev.treadle.internal.kit.TestPatches.THREAD;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.List;
import java.util.regex.Pattern;

/** The patches that bring platform threads and the JDK's pools into a bubble. */
final class ThreadPatches {
    private static final String THREAD_NAME = Thread.class.getName();
    private static final String POOL = CONCURRENT + "ThreadPoolExecutor";
    private static final String FORK_JOIN = CONCURRENT + "ForkJoinPool";
    private static final String DELAY_SCHEDULER = CONCURRENT + "DelayScheduler";
    private static final String STREAM_TASK = "java.util.stream.AbstractTask";
    private static final ClassDesc ORDERED_SET = ClassDesc.of("java.util.LinkedHashSet");

    /** What a thread leaves to its stand-in. Its other methods build on these, or need no running thread. */
    private static final List<String> FORWARDED = List.of(
            "interrupt()V",
            "isInterrupted()Z",
            "alive()Z",
            "threadState()Ljava/lang/Thread$State;",
            "join(J)V",
            "getContextClassLoader()Ljava/lang/ClassLoader;",
            "setContextClassLoader(Ljava/lang/ClassLoader;)V");

    /** They compare the current thread with one that they have started, or show it to the user's code. */
    private static final List<String> KNOW_THEIR_THREADS = List.of(
            POOL,
            FORK_JOIN,
            CONCURRENT + "ForkJoinTask",
            CONCURRENT + "CountedCompleter",
            CONCURRENT + "ThreadPerTaskExecutor$TaskRunner",
            STREAM_TASK);

    private ThreadPatches() {}

    static void addTo(PatchList list) {
        addThreads(list);
        addPools(list);
        addCommonPool(list);
    }

    private static void addThreads(PatchList list) {
        list.replaceCalls(
                THREAD_NAME,
                "Thread.start0",
                (code, start) -> call(code.dup(), "adopt").ifThenElse(CodeBuilder::pop, real -> real.with(start)));
        list.replace(THREAD_NAME, "<init>", isCall("Thread.isDaemon"), (code, read) -> call(code.with(read), "daemon"));
        for (String method : FORWARDED) list.first(THREAD_NAME, Pattern.quote(method), code -> forward(code, method));
        list.replace(
                THREAD_NAME,
                "<init>",
                isCall("Thread.getThreadGroup|Thread.getPriority"),
                (code, read) -> call(code, "original").with(read));
        // Forwarding would add a frame, and callers count frames to find their own.
        list.first(THREAD_NAME, "getStackTrace", code -> swapForStandIn(code, 0));
        list.first(CONCURRENT + "locks.LockSupport", "unpark|getBlocker", code -> swapForStandIn(code, 0));
        for (String name : List.of("AbstractQueuedSynchronizer", "AbstractQueuedLongSynchronizer")) {
            list.first(CONCURRENT + "locks." + name, "isQueued", code -> swapForStandIn(code, 1));
        }
        for (String name : KNOW_THEIR_THREADS) {
            list.replaceCalls(name, "Thread.currentThread", (code, _) -> call(code, "currentThread"));
        }
    }

    private static void swapForStandIn(CodeBuilder code, int slot) {
        call(code.aload(slot), "standIn").astore(slot);
    }

    private static void forward(CodeBuilder code, String method) {
        int open = method.indexOf('(');
        var signature = MethodTypeDesc.ofDescriptor(method.substring(open));
        code.aload(0).getfield(THREAD, StandIns.LINK, CD_Object).instanceOf(THREAD);
        code.ifThen(linked -> HookClass.loadArguments(call(linked.aload(0), "standIn"), signature)
                .invokevirtual(THREAD, method.substring(0, open), signature)
                .return_(TypeKind.from(signature.returnType())));
    }

    private static void addPools(PatchList list) {
        // Only the constructors that the others call. The common pool's is not among them.
        list.last(POOL, "<init>.*ThreadFactory;.*RejectedExecutionHandler;\\)V", code -> pass(code, "poolCreated"));
        list.last(FORK_JOIN, "<init>.*TimeUnit;\\)V", code -> pass(code, "poolCreated"));
        for (String pool : List.of(POOL, FORK_JOIN)) {
            list.replaceCalls(
                    pool,
                    "SharedThreadContainer.start",
                    (code, start) -> call(code.dup().aload(0), "workerStarting").with(start));
        }
        list.replace(
                POOL,
                "getTask|addWorker",
                element ->
                        element instanceof FieldInstruction read && read.name().equalsString("maximumPoolSize"),
                (code, read) -> pass(code.with(read), "mostWorkers"));
        // A pool that shuts down wakes the first of its workers, and identity hash codes must not decide which that is.
        list.replace(
                POOL,
                "<init>",
                element -> element instanceof NewObjectInstruction made
                        && made.className().name().equalsString("java/util/HashSet"),
                (code, _) -> code.new_(ORDERED_SET));
        list.replace(
                POOL,
                "<init>",
                isCall("HashSet.<init>"),
                (code, _) -> code.invokespecial(ORDERED_SET, INIT_NAME, MTD_void));
        list.first(POOL, "execute", code -> pass(code, "submitting"));
        list.first(POOL, "runWorker", code -> pass(code, "working"));
        list.first(FORK_JOIN, "signalWork", code -> pass(code, "submitting"));
        list.mapResults(FORK_JOIN, "ThreadLocalRandom.getProbe|ThreadLocalRandom.nextSecondarySeed", "probe");
        for (String name : List.of(FORK_JOIN, DELAY_SCHEDULER)) {
            list.replaceCalls(name, "Unsafe.park", (code, _) -> call(code, "park"));
            list.replaceCalls(name, "Unsafe.unpark", (code, _) -> call(code, "unpark"));
        }
    }

    private static void addCommonPool(PatchList list) {
        list.replace(
                STREAM_TASK,
                "getLeafTarget",
                element ->
                        element instanceof FieldInstruction read && read.name().equalsString("LEAF_TARGET"),
                (code, read) -> call(code.with(read), "streamParts"));
        list.first(FORK_JOIN, "poolSubmit", code -> offer(code, "submit", 2));
        list.first(FORK_JOIN, "externalSubmit", code -> offer(code, "submit", 1));
        list.first(FORK_JOIN, "scheduleDelayedTask", code -> offer(code, "schedule", 1));
        list.first(CONCURRENT + "ForkJoinTask", "fork", code -> returnIfTaken(pass(code, "fork"), 0));
        list.first(DELAY_SCHEDULER + "$ScheduledForkJoinTask", "cancel", code -> pass(code, "cancelling"));
        list.first(
                FORK_JOIN,
                "externalHelpQuiesce",
                code -> call(code.aload(0).lload(1), "quiesce")
                        .dup()
                        .loadConstant(Hooks.NOT_TAKEN)
                        .ifThenElse(Opcode.IF_ICMPEQ, CodeBuilder::pop, CodeBuilder::ireturn));
    }

    private static CodeBuilder pass(CodeBuilder code, String hook) {
        return call(code.aload(0), hook);
    }

    private static void offer(CodeBuilder code, String hook, int taskSlot) {
        returnIfTaken(call(code.aload(0).aload(taskSlot), hook), taskSlot);
    }

    private static void returnIfTaken(CodeBuilder code, int taskSlot) {
        code.ifThen(taken -> taken.aload(taskSlot).areturn());
    }
}

package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.jdk.JdkFrames;
import dev.treadle.internal.os.TcpSockets;
import dev.treadle.internal.sched.WaitReason;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a thread waits for. Above all it tells those that wait for work from those that wait in the middle of it. */
enum WaitKind {
    /** It computes, or waits for a P. */
    NONE,
    /** A call that holds its OS thread, and is none of those below. */
    SYSCALL,
    LOCK,
    /** A pool's resource, or a semaphore's permit. */
    POOL,
    /** Room in a queue or a channel. */
    SEND,
    /** Other threads' work: a future, a join, a latch. */
    RESULT,
    /** Another process's answer, or room to write to it. */
    REMOTE,
    /** A client, or the next message on a connection that owes no answer. */
    INPUT,
    /** A socket of which it is not known whether an answer is owed. */
    SOCKET,
    /** The next item or signal. */
    RECEIVE,
    /** A sleep, a bare park or a yield. */
    SLEEP;

    private static final Pattern LOCKING = Pattern.compile(
            "synchronized|sync\\.\\w*Mutex\\..*|\\w*Lock(View)?\\.(lock|tryLock|(try)?(read|Read|write|Write)Lock).*");
    private static final Pattern AWAITING =
            Pattern.compile("\\w*(Future|Task)\\w*\\.(get|join|invoke).*|\\w+\\.(join|invoke\\w+)"
                    + "|(CountDownLatch|CyclicBarrier|Phaser|Exchanger)\\..*|sync\\.WaitGroup\\.Wait");
    private static final Pattern NAMED_RESULT =
            Pattern.compile("get|(join|call|invoke|fetch|load).*|.*(Result|Response|Reply|Completion|Done|Ready)");
    private static final Pattern POOL_CLASS =
            Pattern.compile(".*((Conn|Session|Client|Db|DB|Resource|Object|Socket|Channel)\\w*Pool|DataSource)\\w*");
    private static final Pattern BORROWING =
            Pattern.compile("(borrow|acquire|lease|check[oO]ut|obtain|getConnection).*");
    private static final Pattern TAKING = Pattern.compile("(get|take|poll|open|connect|with).*");

    /** Tells whether a thread may wait like this for ever in a healthy program. */
    boolean isIdle() {
        return this == INPUT || this == SOCKET || this == RECEIVE || this == SLEEP;
    }

    /** Takes the status of a thread that waits. */
    static WaitKind of(String status, List<StackTraceElement> stack, TcpSockets.@Nullable Connection connection) {
        if (status.equals(WaitReason.IO.label())) return ofSocket(stack, connection);
        if (status.equals(WaitReason.SLEEP.label())) return SLEEP;
        if (LOCKING.matcher(status).matches() || isOnLock(stack)) return LOCK;
        if (status.startsWith("Semaphore.") || status.equals(WaitReason.SEMAPHORE.label())) return POOL;
        if (poolFrame(stack) >= 0) return POOL;
        if (stack.stream().anyMatch(JdkFrames::isRemoteCall)) return REMOTE;
        if (Frames.awaitsRoom(status, stack)) return SEND;
        if (AWAITING.matcher(status).matches()) return RESULT;
        if (status.startsWith("LockSupport.")) return SLEEP;
        return NAMED_RESULT.matcher(Frames.conditionWaiter(status, stack)).matches() ? RESULT : RECEIVE;
    }

    /** Takes the stack of a thread that is in a blocking call, on its own OS thread. */
    static WaitKind ofCall(List<StackTraceElement> stack) {
        if (stack.stream().takeWhile(frame -> !Frames.isProgram(frame)).anyMatch(JdkFrames::isNetworkCall))
            return ofSocket(stack, null);
        return stack.stream().anyMatch(JdkFrames::isRemoteCall) ? REMOTE : SYSCALL;
    }

    /** One that polls is caught as often between its naps as in one. */
    static WaitKind ofRunnable(List<StackTraceElement> stack) {
        String method = stack.isEmpty() ? "" : Frames.method(stack.getFirst());
        return method.startsWith("java.lang.Thread.sleep")
                        || method.equals("java.lang.Thread.yield")
                        || method.equals("dev.treadle.Go.gosched")
                        || method.equals("dev.treadle.Go.sleep")
                        || Frames.jdkWait(stack).equals("LockSupport.parkNanos")
                ? SLEEP
                : NONE;
    }

    /** Pools share no interface, so one is known by its names. Returns its outermost frame, or -1. */
    static int poolFrame(List<StackTraceElement> stack) {
        int found = -1;
        boolean innermost = true;
        for (int i = 0; i < stack.size(); i++) {
            if (!Frames.isProgram(stack.get(i))) continue;
            String type = stack.get(i).getClassName();
            String method = stack.get(i).getMethodName();
            boolean inPool = type.contains("Pool") || type.contains("DataSource");
            if ((inPool || innermost) && BORROWING.matcher(method).matches()) found = i;
            else if (inPool
                    && POOL_CLASS.matcher(type).matches()
                    && TAKING.matcher(method).matches()) found = i;
            innermost = false;
        }
        return found;
    }

    /** The JDK's classes take locks of their own, as a stream does. */
    private static boolean isOnLock(List<StackTraceElement> stack) {
        return stack.stream()
                .takeWhile(frame -> frame.getClassName().startsWith("java.util.concurrent.locks."))
                .anyMatch(frame -> frame.getMethodName().startsWith("lock"));
    }

    private static WaitKind ofSocket(List<StackTraceElement> stack, TcpSockets.@Nullable Connection connection) {
        for (StackTraceElement frame : stack) {
            if (!JdkFrames.isNetworkCall(frame)) continue;
            String method = frame.getMethodName();
            if (method.equals("accept") || method.equals("select") || method.equals("receive")) return INPUT;
            if (method.equals("connect") || method.equals("write")) return REMOTE;
        }
        boolean inClient = stack.stream()
                .takeWhile(frame -> !Frames.isApplication(frame))
                .anyMatch(frame -> JdkFrames.isRemoteCall(frame)
                        || (Frames.isProgram(frame) && frame.getMethodName().startsWith("execute")));
        if (inClient) return REMOTE;
        if (connection == null) return SOCKET;
        return connection.awaitsReply() ? REMOTE : INPUT;
    }
}

package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.jdk.JdkFrames;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the doctor keeps of one goroutine or platform thread in one sample.
 *
 * @param id a goroutine's, or the negated id of a platform thread
 * @param weight how many it stands for
 * @param since when its wait began, in ticks; for a platform thread, no earlier than the first sample
 * @param turns grows by one each time that it waits and goes on
 * @param cpuNanos a platform thread's CPU time, and 0 for a goroutine
 * @param blocker the identity hash of what it waits for, or the hash of its place where the JVM does not say
 */
record Observation(long id, int weight, int since, long turns, long cpuNanos, int blocker, Place place) {
    /** Whether it waits for a P. */
    enum Readiness {
        NOT_QUEUED,
        QUEUED,
        /** The policy makes it wait. */
        DELAYED
    }

    /**
     * Where it is, which many share.
     *
     * @param buffered whether it waits for a queue that has room for items
     * @param peerPort that of the server that it waits for, or 0
     * @param site the program's frame; for a pool's client, the one that called the pool
     * @param call the innermost frame; for a pool's client, the pool's method
     * @param inRequest whether it is serving a request, for a server that is known
     */
    record Place(
            WaitKind kind,
            String status,
            Readiness readiness,
            boolean timed,
            boolean lockedToThread,
            boolean buffered,
            int peerPort,
            List<StackTraceElement> stack,
            @Nullable StackTraceElement site,
            @Nullable StackTraceElement call,
            boolean inRequest) {

        private static final List<String> SERVERS = List.of(
                "jakarta.servlet.",
                "javax.servlet.",
                "org.apache.catalina.core.ApplicationFilterChain",
                "com.sun.net.httpserver.Filter",
                "io.grpc.stub.ServerCalls",
                "io.helidon.webserver.http.HttpRouting");

        static Place of(
                WaitKind kind,
                String status,
                Readiness readiness,
                boolean timed,
                boolean lockedToThread,
                boolean buffered,
                int peerPort,
                List<StackTraceElement> stack) {
            int poolFrame = kind == WaitKind.POOL ? WaitKind.poolFrame(stack) : -1;
            List<StackTraceElement> callers = stack.subList(poolFrame + 1, stack.size());
            return new Place(
                    kind,
                    status,
                    readiness,
                    timed,
                    lockedToThread,
                    buffered,
                    peerPort,
                    stack,
                    Frames.site(callers.stream().anyMatch(Frames::isProgram) ? callers : stack),
                    stack.isEmpty() ? null : stack.get(Math.max(poolFrame, 0)),
                    isRequest(stack));
        }

        /** Returns the outermost of the application's methods, which tells what kind of task a thread is. */
        static String entryOf(List<StackTraceElement> stack) {
            for (StackTraceElement frame : stack.reversed()) {
                if (Frames.isApplication(frame)) return Frames.method(frame);
            }
            return "";
        }

        static boolean isRequest(List<StackTraceElement> stack) {
            return stack.stream().anyMatch(frame -> JdkFrames.isIn(SERVERS, frame));
        }

        /** Returns a phrase such as "in [sleep] at Shop.book (Shop.java:24)". */
        String describe() {
            String doing = kind != WaitKind.NONE
                    ? "in [" + status + "]"
                    : readiness == Readiness.NOT_QUEUED ? "computing" : "[" + status + "]";
            return doing + (peerPort == 0 ? "" : " for port " + peerPort) + " at " + Frames.describe(site);
        }
    }

    WaitKind kind() {
        return place.kind();
    }

    @Nullable
    StackTraceElement site() {
        return place.site();
    }

    boolean isGoroutine() {
        return id > 0;
    }

    Observation weighing(int newWeight) {
        return new Observation(id, newWeight, since, turns, cpuNanos, blocker, place);
    }
}

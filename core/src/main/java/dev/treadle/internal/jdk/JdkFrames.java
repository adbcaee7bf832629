package dev.treadle.internal.jdk;

import java.util.List;

/** Tells from the names in a stack what the JDK is doing. Stacks have their innermost frame first. */
public final class JdkFrames {
    private static final List<String> PACKAGES = List.of("java.", "javax.", "jdk.", "sun.", "com.sun.");
    private static final List<String> PLUMBING = List.of(
            "com.sun.tools.javac.launcher.",
            "java.lang.VirtualThread",
            "java.lang.System$",
            "java.lang.Treadle",
            "java.lang.invoke.",
            "jdk.internal.misc.VirtualThreads",
            "jdk.internal.misc.Unsafe",
            "jdk.internal.reflect.",
            "jdk.internal.vm.");
    private static final List<String> BASICS = List.of("java.", "sun.nio.");
    private static final String SOCKETS = "sun.nio.ch.";
    private static final List<String> IO =
            List.of(SOCKETS, "sun.nio.fs.", "java.nio.file.", "java.io.File", "java.io.RandomAccessFile");
    private static final List<String> REMOTE_CALLS = List.of(
            "jdk.internal.net.http.HttpClientImpl.send",
            "sun.net.www.http.HttpClient.parseHTTP",
            "java.net.InetAddress.getAllByName");

    private JdkFrames() {}

    public static boolean isJdk(StackTraceElement frame) {
        return isIn(PACKAGES, frame);
    }

    /** Tells whether it only starts, switches or calls a thread's code, and so says nothing to a reader. */
    public static boolean isPlumbing(StackTraceElement frame) {
        return isIn(PLUMBING, frame);
    }

    /** Also true of a channel to a file. */
    public static boolean isSocketCall(StackTraceElement frame) {
        return frame.getClassName().startsWith(SOCKETS);
    }

    /** Tells whether it reads, writes or selects sockets, and not files. */
    public static boolean isNetworkCall(StackTraceElement frame) {
        String type = frame.getClassName();
        return isSocketCall(frame) && (type.contains("Socket") || type.contains("Select") || type.contains("Datagram"));
    }

    /** Tells whether one of the JDK's HTTP clients waits in it for a response, or its resolver for an address. */
    public static boolean isRemoteCall(StackTraceElement frame) {
        return REMOTE_CALLS.contains(frame.getClassName() + "." + frame.getMethodName());
    }

    /** Tells whether it is in the JDK's locks, queues, streams or sockets, rather than in one of its servers or clients. */
    public static boolean isBasic(StackTraceElement frame) {
        return isIn(BASICS, frame);
    }

    public static boolean isIo(StackTraceElement frame) {
        return isIn(IO, frame);
    }

    /** Takes an innermost frame. */
    public static boolean isObjectWait(StackTraceElement frame) {
        return frame.getMethodName().equals("wait0");
    }

    /** Names a wait in the JDK by the call that the program made, as Go names its own. Takes a stack without plumbing. */
    public static String waitName(List<StackTraceElement> stack) {
        StackTraceElement entry = null;
        for (StackTraceElement frame : stack) {
            String type = frame.getClassName();
            if (isSocketCall(frame)) return "IO wait";
            if (type.equals("java.lang.Thread") && frame.getMethodName().startsWith("sleep")) return "sleep";
            boolean primitive = type.startsWith("java.util.concurrent.")
                    || type.equals("java.lang.Object")
                    || type.equals("java.lang.Thread");
            // Those that run tasks are below the program's code, which a method reference does not show.
            if (!primitive || frame.getMethodName().startsWith("run")) break;
            entry = frame;
        }
        if (entry == null) return "LockSupport.park";
        String type = entry.getClassName().substring(entry.getClassName().lastIndexOf('.') + 1);
        if (type.endsWith("$ConditionObject")) type = "Condition";
        return type.substring(type.indexOf('$') + 1) + "." + entry.getMethodName();
    }

    /** Tells whether the frame's class starts with one of the prefixes. */
    public static boolean isIn(List<String> prefixes, StackTraceElement frame) {
        for (String prefix : prefixes) {
            if (frame.getClassName().startsWith(prefix)) return true;
        }
        return false;
    }
}

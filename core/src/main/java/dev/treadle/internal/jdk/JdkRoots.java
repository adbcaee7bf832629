package dev.treadle.internal.jdk;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The JDK's own lists of what keeps a thread reachable, or may yet run. */
public final class JdkRoots {
    private JdkRoots() {}

    /** Returns the live set behind {@code jdk.trackAllThreads}, which is empty if that is off. */
    @SuppressWarnings("unchecked")
    public static Set<Thread> trackedThreads() {
        return read("jdk.internal.vm.ThreadContainers$RootContainer$TrackingRootContainer", "VTHREADS", Set.class);
    }

    public static boolean runsFinalizers() {
        return read("java.lang.ref.Finalizer", "ENABLED", Boolean.class);
    }

    /** Tells whether the program has a shutdown hook, or is running its hooks. The JDK's and ours do not count. */
    public static boolean hasShutdownHook() {
        String owner = "java.lang.ApplicationShutdownHooks";
        synchronized (load(owner)) {
            Map<?, ?> hooks = read(owner, "hooks", Map.class);
            return hooks == null || hooks.keySet().stream().anyMatch(hook -> !isHarmlessHook((Thread) hook));
        }
    }

    /** Tells whether a signal would run any Java code but the JDK's way to exit. */
    public static boolean hasSignalHandler() {
        Map<?, ?> table = read("jdk.internal.misc.Signal", "handlers", Map.class);
        List<?> handlers = new ArrayList<>(table.values());
        return handlers.stream()
                .anyMatch(handler -> !handler.getClass().getName().startsWith("java.lang.Terminator"));
    }

    private static boolean isHarmlessHook(Thread hook) {
        String type = hook.getClass().getName();
        return type.startsWith("java.util.logging.")
                || type.startsWith("jdk.jfr.")
                || hook.getName().startsWith("treadle-");
    }

    private static <T> T read(String owner, String field, Class<T> type) {
        try {
            return type.cast(
                    JavaBase.accessible(load(owner).getDeclaredField(field)).get(null));
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    private static Class<?> load(String name) {
        try {
            return JavaBase.load(name);
        } catch (ClassNotFoundException e) {
            throw JavaBase.mismatch(e);
        }
    }
}

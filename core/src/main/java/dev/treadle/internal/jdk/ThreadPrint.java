package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The JVM's own locks, from the text of {@code jcmd Thread.print}. It costs a short safepoint. But nothing else tells safely
 * which monitors a mounted virtual thread has, or tells at all that a thread waits for a class's initializer.
 */
public final class ThreadPrint {
    private static final String COMMANDS = "com.sun.management.internal.DiagnosticCommandImpl";
    private static final String MOUNTED = "   Mounted virtual thread #";
    private static final String INITIALIZER = "\t- waiting on the Class initialization monitor for ";

    /** The address holds for one print only. */
    public record Monitor(String address, String type) {}

    /** One platform thread, or the virtual thread that it carries. */
    public static final class Entry {
        private final List<Monitor> owned = new ArrayList<>();
        private final List<String> initializing = new ArrayList<>();
        private long javaThread;
        private @Nullable Monitor wanted;
        private @Nullable Monitor released;
        private @Nullable String awaitedClass;

        public List<Monitor> owned() {
            return owned;
        }

        public @Nullable Monitor wanted() {
            return wanted;
        }

        /** Returns the name of the class whose initializer it waits for. */
        public @Nullable String awaitedClass() {
            return awaitedClass;
        }
    }

    private final Map<Long, Entry> entries = new HashMap<>();

    private ThreadPrint(String text) {
        Entry entry = new Entry();
        for (String line : text.split("\n", -1)) {
            int id = line.lastIndexOf("\" #");
            int address = line.lastIndexOf(" tid=0x");
            if (line.startsWith("\"")) entry = new Entry();
            if (id >= 0 && address > id) {
                entry = new Entry();
                entry.javaThread = Long.parseUnsignedLong(word(line, address + " tid=0x".length()), 16);
                entries.put(Long.parseLong(word(line, id + "\" #".length())), entry);
            } else if (line.startsWith(MOUNTED)) {
                entries.values().remove(entry); // The carrier's.
                entries.put(Long.parseLong(word(line, MOUNTED.length())), entry);
            } else {
                read(line, entry);
            }
        }
    }

    /** Throws {@link UnsupportedJvmException} without the module {@code jdk.management}. */
    public static ThreadPrint take() {
        try {
            // Its initializer loads the native library. The public way would start the platform's MBean server.
            Class.forName("com.sun.management.internal.PlatformMBeanProviderImpl", true, null);
            Class<?> type = JavaBase.load(COMMANDS);
            Method bean = JavaBase.accessible(type.getDeclaredMethod("getDiagnosticCommandMBean"));
            Method execute = JavaBase.accessible(type.getDeclaredMethod("executeDiagnosticCommand", String.class));
            return new ThreadPrint((String) execute.invoke(bean.invoke(null), "Thread.print"));
        } catch (OutOfMemoryError e) {
            throw e;
        } catch (Throwable e) {
            if (e.getCause() instanceof OutOfMemoryError full) throw full;
            throw JavaBase.mismatch(e);
        }
    }

    /** Returns a monitor's type as the print has it. */
    public static String typeOf(Object monitor) {
        return monitor.getClass().getName() + (monitor instanceof Class<?> type ? " for " + type.getName() : "");
    }

    /** Tells whether a thread that stands still with this innermost frame may be waiting for an initializer. */
    public static boolean mayAwaitInitializer(StackTraceElement frame) {
        return !frame.isNativeMethod()
                || List.of("forName0", "ensureClassInitialized0", "allocateInstance", "newInstance0", "invoke0")
                        .contains(frame.getMethodName());
    }

    /** By {@link Thread#threadId}. */
    public Map<Long, Entry> entries() {
        return entries;
    }

    /** Returns the id of the thread that is initializing a class which the waiter has named, or 0. */
    public long initializerOf(String className, Thread waiter) {
        long claimant = claimantOf(className, waiter.getContextClassLoader());
        for (Map.Entry<Long, Entry> next : entries.entrySet()) {
            Entry entry = next.getValue();
            if (claimant != 0 ? entry.javaThread == claimant : entry.initializing.contains(className))
                return next.getKey();
        }
        return 0;
    }

    /** A thread claims a class before it initializes the superclass, and then has no frame to show for it. */
    private static long claimantOf(String className, @Nullable ClassLoader context) {
        try {
            MethodHandle findLoaded = JavaBase.lookupIn(ClassLoader.class)
                    .findVirtual(ClassLoader.class, "findLoadedClass", methodType(Class.class, String.class));
            Class<?> type = null;
            ClassLoader loader = context != null ? context : ClassLoader.getSystemClassLoader();
            for (; type == null && loader != null; loader = loader.getParent())
                type = (Class<?>) findLoaded.invokeExact(loader, className);
            long klassField = VmStructs.staticInt("java_lang_Class", "_klass_offset");
            long claimantField = VmStructs.offset("InstanceKlass", "_init_thread");
            if (type == null || klassField <= 0 || claimantField < 0) return 0;
            long klass = JdkUnsafe.CALLS.getLong(type, klassField);
            try {
                return NativeMemory.getLong(klass + claimantField);
            } finally {
                Reference.reachabilityFence(type);
            }
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    private static void read(String line, Entry entry) {
        int clinit = line.indexOf(".<clinit>(");
        if (line.startsWith(INITIALIZER)) entry.awaitedClass = line.substring(INITIALIZER.length());
        else if (line.startsWith("\tat ") && clinit > 0) entry.initializing.add(line.substring(4, clinit));
        int type = line.indexOf("> (a ");
        if (!line.startsWith("\t- ") || type < 0) return;
        var monitor = new Monitor(
                line.substring(line.indexOf('<') + 1, type),
                line.substring(type + "> (a ".length(), line.length() - 1));
        if (line.startsWith("\t- waiting on ")) entry.released = monitor;
        else if (line.startsWith("\t- waiting to ")) entry.wanted = monitor;
        else if (line.startsWith("\t- locked ") && !monitor.equals(entry.released) && !monitor.equals(entry.wanted))
            entry.owned.add(monitor);
    }

    private static String word(String line, int start) {
        int end = line.indexOf(' ', start);
        return line.substring(start, end < 0 ? line.length() : end);
    }
}

package dev.treadle.internal.jdk;
import java.util.Objects;
import java.util.List;

import java.lang.invoke.MethodHandles;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives access to the private members of {@code java.base}. Given {@code java.lang}, it defines a package-private class there whose lookup
 * reaches the module's other packages, so that users need one flag and nothing else is opened to their code.
 *
 * <p>The classes that it defines in {@code java.base} are compiled from {@code src/main/jdk}.
 */
public final class JavaBase {
    private static final int SUPPORTED_RELEASE = 25;
    private static final String ACCESS_CLASS = "java.lang.TreadleAccess";

    private static final List<String> OWN_CLASSES = List.of(
            ACCESS_CLASS, "java.lang.TreadleHooks", "java.lang.TreadleThreads", "sun.nio.ch.TreadlePoller", "sun.nio.ch.TreadlePollerSource");

    /** All are read at once, since some are defined hours later, when the jar may have been replaced. */
    private static final Map<String, byte[]> CLASS_FILES = new ConcurrentHashMap<>();

    private static volatile @Nullable Lookup inside;

    private JavaBase() {}

    /** Gets access through {@code --add-opens}, unless the agent has got it already. */
    public static void open() {
        if (inside == null) open(MethodHandles.lookup());
    }

    /** Gets access on behalf of {@code opener}, to whose module {@code java.lang} must be open. */
    public static synchronized void open(Lookup opener) {
        if (inside != null) return;
        if (Runtime.version().feature() != SUPPORTED_RELEASE) {
            throw new UnsupportedJvmException("Treadle needs JDK " + SUPPORTED_RELEASE + ", but this is JDK "
                    + Runtime.version() + ". Run the program on JDK " + SUPPORTED_RELEASE + ".");
        }
        openOnAnyRelease(opener);
    }

    /** Skips the check of the JDK's release, for a report of what fits on a new one. */
    public static synchronized void openOnAnyRelease(Lookup opener) {
        Module module = opener.lookupClass().getModule();
        if (!Thread.class.getModule().isOpen("java.lang", module)) {
            throw new UnsupportedJvmException("Treadle cannot reach the JDK's virtual threads. Start java with"
                    + " --add-opens java.base/java.lang=" + (module.isNamed() ? module.getName() : "ALL-UNNAMED")
                    + " or with -javaagent:treadle.jar, and then without -Dtreadle.enabled=false.");
        }
        try {
            for (String name : OWN_CLASSES) {
                CLASS_FILES.put(name, OwnJar.read("META-INF/treadle/jdk/" + name.replace('.', '/') + ".class"));
            }
            Lookup javaLang = MethodHandles.privateLookupIn(Thread.class, opener);
            inside = (Lookup) javaLang.findStaticVarHandle(define(javaLang, ACCESS_CLASS), "LOOKUP", Lookup.class)
                    .get();
        } catch (Throwable e) {
            throw mismatch(e);
        }
    }

    /** Returns a lookup whose caller is a class of {@code java.base}, as restricted methods want. */
    static Lookup lookup() {
        open();
        Lookup lookup = inside;
        if (lookup == null) throw new AssertionError();
        return lookup;
    }

    /** Returns a lookup that reaches the private members of a class of {@code java.base}. */
    public static Lookup lookupIn(Class<?> target) throws IllegalAccessException {
        return MethodHandles.privateLookupIn(target, lookup());
    }

    /** Makes a member accessible, and a field writable even if it is final. The public way is far slower to link. */
    static <T extends AccessibleObject> T accessible(T member) throws ReflectiveOperationException {
        lookupIn(AccessibleObject.class)
                .findVarHandle(AccessibleObject.class, "override", boolean.class)
                .set((AccessibleObject) member, true);
        return member;
    }

    /** Returns the value of a static field in a class of {@code java.base}. */
    static <T> T constant(Class<?> owner, String name, Class<T> type) throws ReflectiveOperationException {
        return type.cast(lookupIn(owner).findStaticVarHandle(owner, name, type).get());
    }

    @SuppressWarnings("unchecked")
    static void exportUnsafe(Module module) throws ReflectiveOperationException {
        ((Consumer<Module>) constant(lookup().lookupClass(), "UNSAFE_EXPORTER", Consumer.class)).accept(module);
    }

    /** Loads a class of {@code java.base} without initializing it. */
    public static Class<?> load(String name) throws ClassNotFoundException {
        return Class.forName(name, false, null);
    }

    /** Defines one of our classes in the lookup's package, or returns the one that another copy of Treadle defined. */
    static Class<?> define(Lookup neighbour, String name) throws IllegalAccessException {
        try {
            return neighbour.defineClass(Objects.requireNonNull(CLASS_FILES.get(name)));
        } catch (LinkageError e) {
            Class<?> earlier = Class.forName(Thread.class.getModule(), name);
            if (earlier == null) throw e;
            return earlier;
        }
    }

    /** Describes a failure to find, or to use, what JDK 25 is known to have. */
    public static UnsupportedJvmException mismatch(Throwable cause) {
        if (cause instanceof ExceptionInInitializerError && cause.getCause() != null) return mismatch(cause.getCause());
        if (cause instanceof UnsupportedJvmException described) return described;
        return new UnsupportedJvmException(
                "The internals of " + System.getProperty("java.vm.name") + " " + Runtime.version()
                        + " are not the ones Treadle knows (" + cause + "). Use an OpenJDK 25 build.",
                cause);
    }

    /** Passes on what a method handle threw; none of ours declares a checked exception. */
    public static RuntimeException unchecked(Throwable thrown) {
        if (thrown instanceof Error error) throw error;
        return thrown instanceof RuntimeException runtime ? runtime : new UndeclaredThrowableException(thrown);
    }
}

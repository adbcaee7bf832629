package dev.treadle.internal.jdk;

import static java.lang.constant.ConstantDescs.CD_MethodHandles;
import static java.lang.constant.ConstantDescs.CD_MethodHandles_Lookup;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.UndeclaredThrowableException;
import org.jspecify.annotations.Nullable;

/**
 * Gives access to the private members of {@code java.base}. Given {@code java.lang}, it defines a package-private class there whose lookup
 * reaches the module's other packages, so that users need one flag and nothing else is opened to their code.
 */
public final class JavaBase {
    private static final int SUPPORTED_RELEASE = 25;
    private static final String ACCESS_CLASS = "java.lang.TreadleDoor";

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
            Lookup javaLang = MethodHandles.privateLookupIn(Thread.class, opener);
            Class<?> access = defineOnce(javaLang, ACCESS_CLASS, accessClass());
            inside = (Lookup) javaLang.findStatic(access, "lookup", MethodType.methodType(Lookup.class))
                    .invokeExact();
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
    static <T extends AccessibleObject> T accessible(T member) throws Throwable {
        var _ = (boolean) lookupIn(AccessibleObject.class)
                .findVirtual(
                        AccessibleObject.class, "setAccessible0", MethodType.methodType(boolean.class, boolean.class))
                .invokeExact((AccessibleObject) member, true);
        return member;
    }

    /** Loads a class of {@code java.base} without initializing it. */
    public static Class<?> load(String name) throws ClassNotFoundException {
        return Class.forName(name, false, null);
    }

    /** Defines a class in the lookup's package, or returns the one that another copy of Treadle defined. */
    static Class<?> defineOnce(Lookup neighbour, String name, byte[] bytes) throws IllegalAccessException {
        try {
            return neighbour.defineClass(bytes);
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

    private static byte[] accessClass() {
        MethodTypeDesc givesLookup = MethodTypeDesc.of(CD_MethodHandles_Lookup);
        return ClassFile.of()
                .build(
                        ClassDesc.of(ACCESS_CLASS),
                        type -> type.withFlags(ClassFile.ACC_FINAL | ClassFile.ACC_SYNTHETIC)
                                .withMethodBody(
                                        "lookup",
                                        givesLookup,
                                        ClassFile.ACC_STATIC,
                                        code -> code.invokestatic(CD_MethodHandles, "lookup", givesLookup)
                                                .areturn()));
    }
}

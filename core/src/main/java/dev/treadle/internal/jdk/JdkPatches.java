package dev.treadle.internal.jdk;

import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.ACC_VOLATILE;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.classfile.Opcode;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.constant.ClassDesc;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The agent's changes to the JDK's classes: each is a {@link Patch}. They are
 * applied again whenever any agent retransforms those classes, and are never taken back.
 */
public final class JdkPatches {
    /** Has the JVM pass a loaded class through {@link #apply}. */
    public interface Retransformer {
        void retransform(Class<?> type) throws Exception;

        Instrumentation instrumentation();

        /** Passes loaded classes through {@code change} too, now and whenever they are retransformed. */
        void rewrite(Set<Class<?>> types, BiFunction<Class<?>, byte[], byte[]> change) throws Exception;
    }

    /** A change to one method. */
    interface Patch {
        /** Writes what replaces {@code element} and returns true, or returns false to keep it. */
        boolean replace(CodeBuilder code, CodeElement element);
    }

    /** Holds the variables that patched code reads, since it cannot see Treadle's classes. */
    static final ClassDesc HOOKS = ClassDesc.of("java.lang.TreadleHooks");

    static final ClassDesc THREAD = ClassDesc.of("java.lang.Thread");
    static final ClassDesc VIRTUAL_THREAD = ClassDesc.of("java.lang.VirtualThread");
    static final ClassDesc EXECUTOR = ClassDesc.of("java.util.concurrent.Executor");
    static final ClassDesc THREAD_GROUP = ClassDesc.of("java.lang.ThreadGroup");

    private static final ClassDesc RUNNABLE = ClassDesc.of("java.lang.Runnable");

    /** By class, then by method. Replaced whole, since any thread that loads a class reads it. */
    private static volatile Map<String, Map<String, Patch>> patches = new HashMap<>();

    private static volatile @Nullable Retransformer retransformer;
    /** The class that {@link #patch} is at, and what went wrong with it. */
    private static volatile @Nullable String patching;

    private static volatile @Nullable String failure;

    private JdkPatches() {}

    /** Runs on the JVM's main thread, and first. */
    public static void defineHooks() {
        try {
            JavaBase.defineOnce(JavaBase.lookup(), "java.lang.TreadleHooks", hooksClass());
            hook("mainGroup", ThreadGroup.class)
                    .setVolatile(Thread.currentThread().getThreadGroup());
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /**
     * Patches {@code VirtualThread}, before Treadle starts any virtual thread.
     *
     * @param dropsNotices whether to try {@link SwitchNotices} too
     * @return why those did not fit and were left out, or null
     */
    public static @Nullable Throwable install(Retransformer agent, boolean dropsNotices) {
        try {
            if (!hasContinuations()) throw new IllegalStateException("it has no continuations");
            retransformer = agent;
            Class<?> virtualThread = JavaBase.load("java.lang.VirtualThread");
            ClassArchives.loadCallers(virtualThread);
            var methods = new HashMap<String, Patch>();
            methods.put("<init>", new Adoption());
            methods.put("defaultScheduler", new JdkMonitoring());
            Throwable misfit = null;
            try {
                // In one retransform, since each costs start-up time.
                if (dropsNotices && SwitchNotices.patchWith(virtualThread, methods)) return null;
            } catch (Throwable e) {
                misfit = e;
            }
            patch(virtualThread.getName(), methods);
            return misfit;
        } catch (Throwable e) {
            retransformer = null;
            throw JavaBase.mismatch(e);
        }
    }

    private static boolean hasContinuations() throws Throwable {
        Class<?> support = JavaBase.load("jdk.internal.vm.ContinuationSupport");
        return (boolean) JavaBase.lookup()
                .findStatic(support, "isSupported", MethodType.methodType(boolean.class))
                .invokeExact();
    }

    static @Nullable Retransformer agent() {
        return retransformer;
    }

    /** Tells whether this JVM runs Treadle's agent, which may be another copy of Treadle than this one. */
    public static boolean isAgentRunning() {
        return Class.forName(Thread.class.getModule(), "java.lang.TreadleHooks") != null;
    }

    /** Tells whether this copy of Treadle is the agent, and has patched the JDK. */
    public static boolean isInstalled() {
        return retransformer != null;
    }

    static synchronized void patch(String className, Map<String, Patch> methods) throws Exception {
        Retransformer agent = retransformer;
        if (agent == null) throw new IllegalStateException("there is no agent");
        Class<?> type = JavaBase.load(className);
        Map<String, Map<String, Patch>> before = patches;
        patchOnLoad(className, methods);
        patching = className.replace('.', '/');
        failure = "the JVM did not pass " + className + " to the agent";
        try {
            agent.retransform(type);
            if (failure != null) throw new IllegalStateException(failure);
        } catch (Exception | LinkageError e) {
            patches = before;
            throw e;
        }
    }

    /** For a patch that only saves time: a class that it does not fit stays as it is. */
    static synchronized void patchIfFits(String className, Map<String, Patch> methods) {
        Retransformer agent = retransformer;
        if (agent == null) return;
        patchOnLoad(className, methods);
        // An AOT cache, or an earlier agent, may have loaded it.
        for (Class<?> loaded : agent.instrumentation().getInitiatedClasses(null)) {
            try {
                if (loaded.getName().equals(className)) agent.retransform(loaded);
            } catch (Exception | LinkageError e) {
                return;
            }
        }
    }

    private static void patchOnLoad(String className, Map<String, Patch> methods) {
        var all = new HashMap<>(patches);
        all.put(className.replace('.', '/'), methods);
        patches = all;
    }

    /** Writes a call of the {@link Runnable} in a hook, if it holds one. */
    static void runHook(CodeBuilder code, String name) {
        code.getstatic(HOOKS, name, RUNNABLE)
                .dup()
                .ifThenElse(Opcode.IFNONNULL, set -> set.invokeinterface(RUNNABLE, "run", MTD_void), CodeBuilder::pop);
    }

    static VarHandle hook(String name, Class<?> type) throws ReflectiveOperationException {
        return JavaBase.lookup().findStaticVarHandle(JavaBase.load("java.lang.TreadleHooks"), name, type);
    }

    /** Returns the patched form of a class of the boot loader, or null to leave it as it is. */
    public static byte @Nullable [] apply(String internalName, byte[] bytes) {
        Map<String, Patch> methods = patches.get(internalName);
        if (methods == null) return null;
        try {
            ClassModel type = ClassFile.of().parse(bytes);
            byte[] patched = isPatched(type) ? null : rewrite(type, methods);
            report(internalName, null);
            return patched;
        } catch (RuntimeException | LinkageError e) {
            report(internalName, e.toString()); // The JVM would swallow it.
            return null;
        }
    }

    /** Other classes may load, and be patched, during a retransform. */
    private static void report(String internalName, @Nullable String problem) {
        if (internalName.equals(patching)) failure = problem;
    }

    private static boolean isPatched(ClassModel type) {
        for (PoolEntry entry : type.constantPool()) {
            if (entry instanceof ClassEntry named && named.matches(HOOKS)) return true;
        }
        return false;
    }

    private static byte[] rewrite(ClassModel type, Map<String, Patch> methods) {
        var unpatched = new HashMap<>(methods);
        ClassTransform transform = (builder, member) -> {
            if (member instanceof MethodModel method) {
                String name = method.methodName().stringValue();
                Patch patch = methods.get(name);
                if (patch != null) {
                    CodeTransform change = (code, element) -> {
                        if (patch.replace(code, element)) unpatched.remove(name);
                        else code.with(element);
                    };
                    builder.transformMethod(method, MethodTransform.transformingCode(change));
                    return;
                }
            }
            builder.with(member);
        };
        byte[] patched = ClassFile.of().transformClass(type, transform);
        if (unpatched.isEmpty()) return patched;
        throw new IllegalStateException(
                "unknown code in " + type.thisClass().asInternalName() + " " + unpatched.keySet());
    }

    private static byte[] hooksClass() {
        return ClassFile.of()
                .build(
                        HOOKS,
                        hooks -> hooks.withFlags(ACC_PUBLIC | ACC_FINAL)
                                .withField(FirstVirtualThread.HOOK, RUNNABLE, ACC_STATIC | ACC_VOLATILE)
                                .withField(PlatformServer.HOOK, RUNNABLE, ACC_PUBLIC | ACC_STATIC | ACC_VOLATILE)
                                .withField("adopter", EXECUTOR, ACC_STATIC | ACC_VOLATILE)
                                .withField("monitored", JdkMonitoring.FUNCTION, ACC_STATIC | ACC_VOLATILE)
                                .withField("mainId", CD_long, ACC_STATIC | ACC_VOLATILE)
                                .withField("mainGroup", THREAD_GROUP, ACC_STATIC | ACC_VOLATILE));
    }
}

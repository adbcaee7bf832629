package dev.treadle.internal.jdk;

import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.ACC_VOLATILE;
import static java.lang.constant.ConstantDescs.CD_long;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.constant.ClassDesc;
import java.lang.invoke.VarHandle;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The agent's changes to the JDK's classes: {@link Adoption}, {@link SwitchNotices}, {@link SocketIdentity} and {@link MainGoroutine}. They are
 * applied again whenever any agent retransforms those classes, and are never taken back.
 */
public final class JdkPatches {
    /** Has the JVM pass a loaded class through {@link #apply}. */
    public interface Retransformer {
        void retransform(Class<?> type) throws Exception;

        /** Passes loaded classes through {@code change} too, now and whenever they are retransformed. */
        void rewrite(Set<Class<?>> types, BiFunction<Class<?>, byte[], byte[]> change) throws Exception;
    }

    /** A change to one method. */
    interface Patch {
        /** Writes what replaces {@code element} and returns true, or returns false to keep it. */
        boolean replace(CodeBuilder code, CodeElement element);
    }

    /** A package-private class with the variables that patched code reads, since it cannot see Treadle's classes. */
    static final ClassDesc HOOKS = ClassDesc.of("java.lang.TreadleHooks");

    static final ClassDesc THREAD = ClassDesc.of("java.lang.Thread");
    static final ClassDesc VIRTUAL_THREAD = ClassDesc.of("java.lang.VirtualThread");
    static final ClassDesc EXECUTOR = ClassDesc.of("java.util.concurrent.Executor");
    static final ClassDesc THREAD_GROUP = ClassDesc.of("java.lang.ThreadGroup");

    /** By class, then by method. Replaced whole, since any thread that loads a class reads it. */
    private static volatile Map<String, Map<String, Patch>> patches = new HashMap<>();

    private static volatile @Nullable Retransformer retransformer;
    private static volatile @Nullable String failure;

    private JdkPatches() {}

    /** Patches {@code VirtualThread}. Runs on the JVM's main thread, before Treadle starts any virtual thread. */
    public static void install(Retransformer agent) {
        try {
            JavaBase.defineOnce(JavaBase.lookup(), "java.lang.TreadleHooks", hooksClass());
            hook("mainGroup", ThreadGroup.class)
                    .setVolatile(Thread.currentThread().getThreadGroup());
            retransformer = agent;
            Class<?> virtualThread = JavaBase.load("java.lang.VirtualThread");
            Map<String, Patch> silencing = SwitchNotices.patchesIfSafe(virtualThread);
            var methods = new HashMap<>(silencing);
            methods.put("<init>", new Adoption());
            methods.put("defaultScheduler", new JdkMonitoring());
            patch(virtualThread.getName(), methods);
            if (!silencing.isEmpty()) patch(SwitchNotices.ENTRY_CLASS, SwitchNotices.entryPatches());
        } catch (Throwable e) {
            retransformer = null;
            throw JavaBase.mismatch(e);
        }
    }

    static @Nullable Retransformer agent() {
        return retransformer;
    }

    static boolean isInstalled() {
        return retransformer != null;
    }

    static synchronized void patch(String className, Map<String, Patch> methods) throws Exception {
        Retransformer agent = retransformer;
        if (agent == null) throw new IllegalStateException("there is no agent");
        Class<?> type = JavaBase.load(className);
        patchOnLoad(className, methods);
        failure = null;
        agent.retransform(type);
        if (failure != null) throw new IllegalStateException(failure);
    }

    /** For a patch that only saves time: a class that is loaded already, or that it does not fit, stays as it is. */
    static synchronized void patchOnLoad(String className, Map<String, Patch> methods) {
        var all = new HashMap<>(patches);
        all.put(className.replace('.', '/'), methods);
        patches = all;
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
            return isPatched(type) ? null : rewrite(type, methods);
        } catch (RuntimeException | LinkageError e) {
            failure = e.toString(); // The JVM would swallow it.
            return null;
        }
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
                    CodeTransform patching = (code, element) -> {
                        if (patch.replace(code, element)) unpatched.remove(name);
                        else code.with(element);
                    };
                    builder.transformMethod(method, MethodTransform.transformingCode(patching));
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
                        hooks -> hooks.withFlags(ACC_FINAL)
                                .withField("adopter", EXECUTOR, ACC_STATIC | ACC_VOLATILE)
                                .withField("monitored", JdkMonitoring.FUNCTION, ACC_STATIC | ACC_VOLATILE)
                                .withField("mainId", CD_long, ACC_STATIC | ACC_VOLATILE)
                                .withField("mainGroup", THREAD_GROUP, ACC_STATIC | ACC_VOLATILE));
    }
}

package dev.treadle.internal.jdk;

import static java.lang.constant.ConstantDescs.MTD_void;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.constantpool.FieldRefEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.constant.ClassDesc;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Applies each {@link Patch} of the agent and of the test kit, and again whenever any agent retransforms its class. A patch
 * that fits is never taken back.
 */
public final class JdkPatches {
    static final String HOOKS_NAME = "java.lang.TreadleHooks";

    /** Holds the variables that patched code reads, since it cannot see Treadle's classes. */
    static final ClassDesc HOOKS = ClassDesc.of(HOOKS_NAME);

    static final ClassDesc THREAD = ClassDesc.of("java.lang.Thread");
    static final ClassDesc VIRTUAL_THREAD = ClassDesc.of("java.lang.VirtualThread");
    static final ClassDesc EXECUTOR = ClassDesc.of("java.util.concurrent.Executor");
    static final ClassDesc THREAD_GROUP = ClassDesc.of("java.lang.ThreadGroup");

    /** By the class's internal name. Replaced whole, since any thread that loads a class reads it. */
    private static volatile Map<String, List<Patch>> registered = new HashMap<>();

    /** The classes that {@link #install} has not yet seen patched, each with what went wrong. */
    private static final Map<String, String> UNCONFIRMED = new ConcurrentHashMap<>();

    private static volatile @Nullable Instrumentation agent;

    private JdkPatches() {}

    /** Runs on the JVM's main thread, and first. */
    public static void defineHooks() {
        try {
            JavaBase.define(JavaBase.lookup(), HOOKS_NAME);
            hook("mainGroup", ThreadGroup.class)
                    .setVolatile(Thread.currentThread().getThreadGroup());
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /**
     * Patches {@code VirtualThread}, before Treadle starts any virtual thread.
     *
     * @param instrumentation has a transformer that calls {@link #apply}
     * @param dropsNotices whether to try {@link SwitchNotices} too
     * @return why those did not fit and were left out, or null
     */
    public static @Nullable Throwable installAgent(Instrumentation instrumentation, boolean dropsNotices) {
        try {
            if (!hasContinuations()) throw new IllegalStateException("it has no continuations");
            agent = instrumentation;
            ClassArchives.loadCallers(JavaBase.load("java.lang.VirtualThread"));
            List<Patch> required = List.of(new Adoption(), new JdkMonitoring(), new FirstVirtualThread.Call());
            try {
                var all = new ArrayList<>(required);
                if (dropsNotices && SwitchNotices.areSafeToDrop()) all.addAll(SwitchNotices.patches());
                install(all); // In one retransform, since each costs start-up time.
                return null;
            } catch (Throwable misfit) {
                install(required);
                return misfit;
            }
        } catch (Throwable e) {
            agent = null;
            throw JavaBase.mismatch(e);
        }
    }

    private static boolean hasContinuations() throws Throwable {
        Class<?> support = JavaBase.load("jdk.internal.vm.ContinuationSupport");
        return (boolean) JavaBase.lookup()
                .findStatic(support, "isSupported", MethodType.methodType(boolean.class))
                .invokeExact();
    }

    /** Returns null unless {@link #isInstalled}. */
    public static @Nullable Instrumentation instrumentation() {
        return agent;
    }

    /** Tells whether this JVM runs Treadle's agent, which may be another copy of Treadle than this one. */
    public static boolean isAgentRunning() {
        return Class.forName(Thread.class.getModule(), HOOKS_NAME) != null;
    }

    /** Tells whether this copy of Treadle is the agent, and has patched the JDK. */
    public static boolean isInstalled() {
        return agent != null;
    }

    /** Patches classes of the JDK or of Treadle. If any does not fit, it names all that do not, and changes nothing. */
    public static synchronized void install(List<? extends Patch> patches) throws Exception {
        Instrumentation instrumentation = agent;
        if (instrumentation == null) throw new IllegalStateException("there is no agent");
        var types = new LinkedHashSet<Class<?>>();
        UNCONFIRMED.clear();
        for (Patch patch : patches) {
            types.add(Class.forName(patch.className, false, JdkPatches.class.getClassLoader()));
            UNCONFIRMED.put(patch.className.replace('.', '/'), "the JVM did not pass it to the agent");
        }
        Class<?>[] classes = types.toArray(new Class<?>[0]);
        Map<String, List<Patch>> before = registered;
        register(patches);
        try {
            instrumentation.retransformClasses(classes);
            if (!UNCONFIRMED.isEmpty()) throw new IllegalStateException("cannot patch " + UNCONFIRMED);
        } catch (Exception | LinkageError e) {
            registered = before;
            instrumentation.retransformClasses(classes); // Undoes those that did fit.
            throw e;
        }
    }

    /** For patches that only save time. It does not load their classes, and leaves one as it is if its patch does not fit. */
    public static synchronized void installIfFits(List<Patch> patches) {
        Instrumentation instrumentation = agent;
        if (instrumentation == null) return;
        register(patches);
        var names = new HashSet<String>();
        for (Patch patch : patches) names.add(patch.className);
        // An AOT cache, or an earlier agent, may have loaded one.
        for (Class<?> loaded : instrumentation.getInitiatedClasses(null)) {
            try {
                if (names.contains(loaded.getName())) instrumentation.retransformClasses(loaded);
            } catch (Exception | LinkageError e) {
                // It stays as it is.
            }
        }
    }

    private static void register(List<? extends Patch> patches) {
        var all = new HashMap<>(registered);
        for (Patch patch : patches) {
            String name = patch.className.replace('.', '/');
            var ofClass = new ArrayList<>(all.getOrDefault(name, List.of()));
            ofClass.add(patch);
            all.put(name, ofClass);
        }
        registered = all;
    }

    /** Writes a call of the {@link Runnable} in a hook, if it holds one. */
    static void runHook(CodeBuilder code, String name) {
        code.invokestatic(HOOKS, name, MTD_void);
    }

    static VarHandle hook(String name, Class<?> type) throws ReflectiveOperationException {
        Class<?> hooks = JavaBase.load(HOOKS_NAME);
        return JavaBase.lookupIn(hooks).findStaticVarHandle(hooks, name, type);
    }

    /** Returns the patched form of a class of the JDK or of Treadle, or null to leave it as it is. */
    public static byte @Nullable [] apply(String internalName, byte[] bytes) {
        List<Patch> patches = registered.get(internalName);
        if (patches == null) return null;
        try {
            byte[] patched = Patch.applyAll(patches, ClassFile.of().parse(bytes));
            UNCONFIRMED.remove(internalName);
            return patched;
        } catch (RuntimeException | LinkageError e) {
            UNCONFIRMED.replace(internalName, e.toString()); // The JVM would swallow it.
            return null;
        }
    }

    /** Patches a copy of a class of the JDK, which needs no agent, and throws unless all that the new code names exists. */
    public static void dryRun(Patch patch) throws IOException, ReflectiveOperationException {
        ClassModel original;
        try (InputStream in = JavaBase.load(patch.className)
                .getResourceAsStream("/" + patch.className.replace('.', '/') + ".class")) {
            original = ClassFile.of().parse(Objects.requireNonNull(in).readAllBytes());
        }
        byte[] patched = Objects.requireNonNull(Patch.applyAll(List.of(patch), original));
        for (PoolEntry entry : ClassFile.of().parse(patched).constantPool()) {
            boolean added = entry.index() >= original.constantPool().size();
            if (added
                    && entry instanceof MemberRefEntry member
                    && !member.owner().matches(HOOKS)) resolve(member);
        }
    }

    private static void resolve(MemberRefEntry member) throws ReflectiveOperationException {
        Class<?> owner = JavaBase.load(member.owner().asInternalName().replace('/', '.'));
        String name = member.name().stringValue();
        String type = member.type().stringValue();
        Class<?> found = member instanceof FieldRefEntry
                ? owner.getDeclaredField(name).getType()
                : owner.getDeclaredMethod(
                                name,
                                MethodType.fromMethodDescriptorString(type, null)
                                        .parameterArray())
                        .getReturnType();
        if (!type.endsWith(found.descriptorString())) throw new NoSuchFieldException(member + " is of " + found);
    }
}

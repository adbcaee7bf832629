package dev.treadle.internal.kit;

import dev.treadle.internal.jdk.JdkPatches;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.Label;
import java.lang.classfile.MethodBuilder;
import java.lang.classfile.MethodElement;
import java.lang.classfile.attribute.StackMapTableAttribute;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.net.URL;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts a check in each loop of the project's own classes, at which a test that spins is stopped when its time is up.
 * Suspending it instead could stop it inside a class loader or a logger, whose lock the next test needs.
 *
 * <p>The project's classes are those that come from no jar. Libraries stay as they are, since they are most of a JVM.
 */
final class LoopChecks implements ClassFileTransformer {
    /** A check adds no branch, so the stack maps still hold. Computing new ones would have to look up other classes. */
    private final ClassFile classFile =
            ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS, ClassFile.ShortJumpsOption.FAIL_ON_SHORT_JUMPS);

    /** Treadle's own classes come from directories in its own build. */
    private final ProtectionDomain core = JdkPatches.class.getProtectionDomain();

    private final ProtectionDomain kit = LoopChecks.class.getProtectionDomain();

    private LoopChecks() {}

    /** Covers the classes that are loaded already, and all later ones. Call it once. */
    static void install(Instrumentation instrumentation) {
        var checks = new LoopChecks();
        instrumentation.addTransformer(checks, true);
        Class<?>[] loaded = Arrays.<Class<?>>stream(instrumentation.getAllLoadedClasses())
                .filter(type -> instrumentation.isModifiableClass(type) && checks.covers(type.getProtectionDomain()))
                .toArray(Class<?>[]::new);
        // Each call stops the JVM, but one class that cannot be linked fails the whole call.
        if (!tryRetransform(instrumentation, loaded)) {
            for (Class<?> type : loaded) tryRetransform(instrumentation, type);
        }
    }

    private static boolean tryRetransform(Instrumentation instrumentation, Class<?>... types) {
        try {
            instrumentation.retransformClasses(types);
            return true;
        } catch (UnmodifiableClassException | LinkageError | InternalError e) {
            return false;
        }
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] bytes) {
        if (loader == null || domain == null || !covers(domain)) return null;
        try {
            ClassModel type = classFile.parse(bytes);
            Stream<CodeModel> bodies = type.methods().stream().flatMap(method -> method.code().stream());
            if (bodies.noneMatch(LoopChecks::hasLoop)) return null;
            return classFile.transformClass(type, ClassTransform.transformingMethods(LoopChecks::rewrite));
        } catch (IllegalArgumentException tooLarge) {
            return null; // A method would pass a limit of the JVM.
        }
    }

    private boolean covers(ProtectionDomain domain) {
        CodeSource source = domain.getCodeSource();
        URL location = source == null ? null : source.getLocation();
        return location != null
                && location.getProtocol().equals("file")
                && !location.getPath().endsWith(".jar")
                && !domain.equals(core)
                && !domain.equals(kit);
    }

    private static void rewrite(MethodBuilder method, MethodElement element) {
        if (element instanceof CodeModel body && hasLoop(body)) method.withCode(code -> addChecks(body, code));
        else method.with(element);
    }

    private static void addChecks(CodeModel body, CodeBuilder code) {
        Set<Label> passed = new HashSet<>();
        for (CodeElement element : body) {
            if (jumpsBack(element, passed)) TestHookFields.run(code, "loop");
            code.with(element);
        }
        body.findAttribute(Attributes.stackMapTable())
                .ifPresent(maps -> code.with(StackMapTableAttribute.of(maps.entries())));
    }

    private static boolean hasLoop(CodeModel body) {
        Set<Label> passed = new HashSet<>();
        for (CodeElement element : body) {
            if (jumpsBack(element, passed)) return true;
        }
        return false;
    }

    /** Takes a method's elements in order, and collects their labels in {@code passed}. */
    private static boolean jumpsBack(CodeElement element, Set<Label> passed) {
        if (element instanceof LabelTarget target) passed.add(target.label());
        return element instanceof BranchInstruction branch && passed.contains(branch.target());
    }
}

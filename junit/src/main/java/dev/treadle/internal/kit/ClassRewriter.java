package dev.treadle.internal.kit;

import dev.treadle.internal.jdk.JdkPatches;
import java.lang.classfile.ClassModel;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.net.URL;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which classes {@link CodeRewriter} changes, and how. Under test are the project's classes, which are those that
 * come from no jar, and the packages that a search has named. Other libraries get no switch points: most fill a cache on
 * first use, so a seed would take other steps alone than after other seeds.
 */
public final class ClassRewriter implements ClassFileTransformer {
    private final Instrumentation instrumentation;

    /** Treadle's own classes come from directories in its own build. */
    private final ProtectionDomain core = JdkPatches.class.getProtectionDomain();

    private final ProtectionDomain kit = ClassRewriter.class.getProtectionDomain();

    private volatile List<String> packages = List.of();

    private ClassRewriter(Instrumentation instrumentation) {
        this.instrumentation = instrumentation;
    }

    /** Covers the classes that are loaded already, and all later ones. Call it once. */
    static ClassRewriter install(Instrumentation instrumentation) {
        var rewriter = new ClassRewriter(instrumentation);
        var _ = Callers.isService(""); // The transformer must not be what loads it.
        instrumentation.addTransformer(rewriter, true);
        rewriter.retransform(type -> isInProject(type.getProtectionDomain()) || mayNeedRedirects(type));
        return rewriter;
    }

    /** Puts these packages under test, and those below them. */
    public synchronized void include(List<String> names) {
        if (packages.containsAll(names)) return;
        packages = Stream.concat(packages.stream(), names.stream()).distinct().toList();
        retransform(type -> AccessSite.isIn(names, type.getName()) && !isInProject(type.getProtectionDomain()));
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String internalName,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] bytes) {
        if (loader == null || internalName == null || domain == null) return null;
        String name = internalName.replace('/', '.');
        if (!covers(loader, name, domain)) return null;
        ClassModel type = CodeRewriter.parse(bytes);
        boolean inProject = isInProject(domain);
        try {
            if (inProject || AccessSite.isIn(packages, name)) return new CodeRewriter(loader, type).explore(inProject);
        } catch (IllegalArgumentException tooLarge) {
            // A method would pass a limit of the JVM. Redirecting makes none longer.
        }
        return CodeRewriter.mayNeedRedirects(type) ? new CodeRewriter(loader, type).redirect() : null;
    }

    private boolean covers(ClassLoader loader, String name, ProtectionDomain domain) {
        return !domain.equals(core)
                && !domain.equals(kit)
                && !loader.equals(ClassLoader.getPlatformClassLoader())
                && !Callers.isService(name);
    }

    private void retransform(Predicate<Class<?>> wanted) {
        Class<?>[] loaded = Arrays.<Class<?>>stream(instrumentation.getAllLoadedClasses())
                .filter(type -> !Callers.isJdk(type) && instrumentation.isModifiableClass(type))
                .filter(type -> covers(type.getClassLoader(), type.getName(), type.getProtectionDomain()))
                .filter(wanted)
                .toArray(Class<?>[]::new);
        // Each call stops the JVM, but one class that cannot be linked fails the whole call.
        if (loaded.length > 0 && !tryRetransform(loaded)) {
            for (Class<?> type : loaded) tryRetransform(type);
        }
    }

    private boolean tryRetransform(Class<?>... types) {
        try {
            instrumentation.retransformClasses(types);
            return true;
        } catch (UnmodifiableClassException | LinkageError | InternalError e) {
            return false;
        }
    }

    /** Reading a class's file costs far less than retransforming it. */
    private static boolean mayNeedRedirects(Class<?> type) {
        byte[] bytes = ClassIndex.read(type.getClassLoader(), type.getName().replace('.', '/'));
        try {
            return bytes == null || CodeRewriter.mayNeedRedirects(CodeRewriter.parse(bytes));
        } catch (IllegalArgumentException unreadable) {
            return true;
        }
    }

    private static boolean isInProject(ProtectionDomain domain) {
        CodeSource source = domain.getCodeSource();
        URL location = source == null ? null : source.getLocation();
        return location != null
                && location.getProtocol().equals("file")
                && !location.getPath().endsWith(".jar");
    }
}

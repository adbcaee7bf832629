package dev.treadle.internal.agent;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Changes some loaded classes for the test kit. It is added after the {@link Transformer}, and so sees its output. */
final class Rewriter implements ClassFileTransformer {
    private final Set<Class<?>> types;
    private final BiFunction<Class<?>, byte[], byte[]> change;

    private volatile @Nullable Throwable failure;

    private Rewriter(Set<Class<?>> types, BiFunction<Class<?>, byte[], byte[]> change) {
        this.types = types;
        this.change = change;
    }

    static void install(
            Instrumentation instrumentation, Set<Class<?>> types, BiFunction<Class<?>, byte[], byte[]> change)
            throws UnmodifiableClassException {
        var rewriter = new Rewriter(types, change);
        instrumentation.addTransformer(rewriter, true);
        instrumentation.retransformClasses(types.toArray(new Class<?>[0]));
        if (rewriter.failure != null) throw new IllegalStateException(rewriter.failure);
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] bytes) {
        if (redefined == null || !types.contains(redefined)) return null;
        try {
            return change.apply(redefined, bytes);
        } catch (RuntimeException | LinkageError e) {
            failure = e; // The JVM would swallow it.
            return null;
        }
    }
}

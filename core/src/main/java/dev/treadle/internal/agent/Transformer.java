package dev.treadle.internal.agent;

import dev.treadle.internal.jdk.JdkPatches;
import java.lang.classfile.ClassFile;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import org.jspecify.annotations.Nullable;

/**
 * Applies {@link JdkPatches}, afresh whenever any agent retransforms a class. It changes no class of the application.
 *
 * <p>It is called for the JDK's classes too, so until it knows that a class is not one of them it uses nothing that
 * may still have to be loaded.
 */
final class Transformer implements ClassFileTransformer {
    private static final String JAVA_BASE_CLASS = "dev/treadle/internal/jdk/JavaBase";

    private final Instrumentation instrumentation;

    Transformer(Instrumentation instrumentation) {
        this.instrumentation = instrumentation;
    }

    @Override
    public byte @Nullable [] transform(
            Module module,
            @Nullable ClassLoader loader,
            @Nullable String givenName,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] bytes) {
        if (loader == null) return givenName == null ? null : JdkPatches.apply(givenName, bytes);
        String name = givenName != null
                ? givenName
                : ClassFile.of().parse(bytes).thisClass().asInternalName();
        // The test kit patches some of Treadle's own classes.
        if (redefined != null && Transformer.class.getClassLoader().equals(loader))
            return JdkPatches.apply(name, bytes);
        // The application's own copy of Treadle, in a loader that does not ask its parent first.
        if (JAVA_BASE_CLASS.equals(name)) JavaLangAccess.grant(module, instrumentation);
        return null;
    }
}

package dev.treadle.internal.agent;

import static java.lang.constant.ConstantDescs.CD_MethodHandles;
import static java.lang.constant.ConstantDescs.CD_MethodHandles_Lookup;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.util.Map;
import java.util.Set;

/** Does what {@code --add-opens java.base/java.lang} would. */
final class JavaLangAccess {
    private JavaLangAccess() {}

    static void grant(Module module, Instrumentation instrumentation) {
        instrumentation.redefineModule(
                Thread.class.getModule(), Set.of(), Map.of(), Map.of("java.lang", Set.of(module)), Set.of(), Map.of());
    }

    /** Returns a lookup with that access in a module of its own, since the agent shares the application's module. */
    static Lookup privateLookup(Instrumentation instrumentation) {
        MethodTypeDesc givesLookup = MethodTypeDesc.of(CD_MethodHandles_Lookup);
        byte[] bytes = ClassFile.of()
                .build(
                        ClassDesc.of("TreadleKey"),
                        key -> key.withFlags(ClassFile.ACC_PUBLIC)
                                .withMethodBody(
                                        "lookup",
                                        givesLookup,
                                        ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC,
                                        code -> code.invokestatic(CD_MethodHandles, "lookup", givesLookup)
                                                .areturn()));
        Class<?> key = new ThrowawayLoader().define(bytes);
        grant(key.getModule(), instrumentation);
        try {
            return (Lookup) MethodHandles.publicLookup()
                    .findStatic(key, "lookup", MethodType.methodType(Lookup.class))
                    .invokeExact();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    private static final class ThrowawayLoader extends ClassLoader {
        ThrowawayLoader() {
            super("treadle-key", null);
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }
}

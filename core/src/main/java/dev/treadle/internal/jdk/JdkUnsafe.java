package dev.treadle.internal.jdk;

import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CLASS_INIT_NAME;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.function.Consumer;

/**
 * Reaches the JDK's internal {@code Unsafe} through a generated class, in a module of its own, so that nothing is exported to the
 * application's. Method handles would do too, but the JDK generates several classes for each, some of them late, when memory may
 * have run out.
 */
final class JdkUnsafe {
    private static final String UNSAFE = "jdk.internal.misc.Unsafe";

    static final UnsafeCalls CALLS = bind();

    private JdkUnsafe() {}

    static boolean isInitialized(Class<?> type) {
        return !CALLS.shouldBeInitialized(type);
    }

    /** Replaces a constant that no compiled code has read yet. */
    static void setStaticFinal(Field field, Object value) throws ClassNotFoundException {
        Class<?> owner = Class.forName(field.getDeclaringClass().getName(), true, null);
        CALLS.putReferenceVolatile(owner, CALLS.staticFieldOffset(field), value);
    }

    /** Returns the offset of a field in a Java object. */
    static long offset(Class<?> type, String field) throws NoSuchFieldException {
        try {
            return CALLS.objectFieldOffset(type, field);
        } catch (InternalError absent) {
            throw new NoSuchFieldException(type.getName() + "." + field);
        }
    }

    private static UnsafeCalls bind() {
        try {
            var loader = new PrivateModule<>(UnsafeCalls.class);
            JavaBase.exportUnsafe(loader.getUnnamedModule());
            UnsafeCalls.class.getModule().addExports(UnsafeCalls.class.getPackageName(), loader.getUnnamedModule());
            return loader.run(ClassFile.of().build(Bridge.SELF, new Bridge()));
        } catch (ReflectiveOperationException | LinkageError e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Writes the class. Each lambda in its place would cost start-up a millisecond. */
    private static final class Bridge implements Consumer<ClassBuilder> {
        /** In this package, so that {@link StopSites} takes its frames for Treadle's. */
        static final ClassDesc SELF = ClassDesc.of(JdkUnsafe.class.getPackageName(), "UnsafeBridge");

        @Override
        public void accept(ClassBuilder type) {
            type.withFlags(ClassFile.ACC_FINAL)
                    .withInterfaceSymbols(ClassDesc.of(UnsafeCalls.class.getName()))
                    .withMethodBody(INIT_NAME, MTD_void, 0, new Constructor())
                    .withMethodBody(CLASS_INIT_NAME, MTD_void, ClassFile.ACC_STATIC, new Initializer());
            for (Method method : UnsafeCalls.class.getDeclaredMethods()) {
                MethodTypeDesc shape = MethodTypeDesc.ofDescriptor(
                        MethodType.methodType(method.getReturnType(), method.getParameterTypes())
                                .descriptorString());
                type.withMethodBody(
                        method.getName(), shape, ClassFile.ACC_PUBLIC, new Forwarder(method.getName(), shape));
            }
        }
    }

    private static final class Constructor implements Consumer<CodeBuilder> {
        @Override
        public void accept(CodeBuilder code) {
            code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_();
        }
    }

    /** Gives an instance to its {@link PrivateModule}. */
    private static final class Initializer implements Consumer<CodeBuilder> {
        @Override
        public void accept(CodeBuilder code) {
            ClassDesc loader = ClassDesc.of(ClassLoader.class.getName());
            code.ldc(Bridge.SELF)
                    .invokevirtual(ConstantDescs.CD_Class, "getClassLoader", MethodTypeDesc.of(loader))
                    .new_(Bridge.SELF)
                    .dup()
                    .invokespecial(Bridge.SELF, INIT_NAME, MTD_void)
                    .invokeinterface(
                            ClassDesc.of(Consumer.class.getName()),
                            "accept",
                            MethodTypeDesc.of(ConstantDescs.CD_void, CD_Object))
                    .return_();
        }
    }

    private record Forwarder(String name, MethodTypeDesc shape) implements Consumer<CodeBuilder> {
        @Override
        public void accept(CodeBuilder code) {
            ClassDesc unsafe = ClassDesc.of(UNSAFE);
            code.invokestatic(unsafe, "getUnsafe", MethodTypeDesc.of(unsafe));
            for (int i = 0; i < shape.parameterCount(); i++) {
                code.loadLocal(TypeKind.from(shape.parameterType(i)), code.parameterSlot(i));
            }
            code.invokevirtual(unsafe, name, shape).return_(TypeKind.from(shape.returnType()));
        }
    }
}

package dev.treadle.internal.kit;

import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_PROTECTED;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import dev.treadle.internal.jdk.JavaBase;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * The way from rewritten code to {@link Hooks}, which the JDK cannot see. It defines an abstract class in
 * {@code java.lang} with a static method for each hook, and a subclass here that passes each call on.
 */
final class HookClass {
    static final String NAME = "java.lang.TreadleTestHooks";
    static final ClassDesc TYPE = ClassDesc.of(NAME);

    private static final ClassDesc HOOKS = ClassDesc.of(Hooks.class.getName());
    private static final String TARGET = "target";
    private static final Map<String, MethodTypeDesc> METHODS = new TreeMap<>();

    static {
        for (Method hook : Hooks.class.getDeclaredMethods()) {
            if (Modifier.isPrivate(hook.getModifiers()) || hook.isSynthetic()) continue;
            var type = MethodType.methodType(hook.getReturnType(), hook.getParameterTypes());
            METHODS.put(hook.getName(), type.describeConstable().orElseThrow());
        }
    }

    private HookClass() {}

    /** Writes a call of a hook, whose arguments are on the stack. */
    static CodeBuilder call(CodeBuilder code, String hook) {
        return code.invokestatic(TYPE, hook, Objects.requireNonNull(METHODS.get(hook), hook));
    }

    static void define() throws ReflectiveOperationException {
        Class<?> front =
                JavaBase.lookupIn(Thread.class).defineClass(ClassFile.of().build(TYPE, HookClass::front));
        Class<?> back = MethodHandles.lookup()
                .defineClass(ClassFile.of().build(ClassDesc.of(Hooks.class.getName() + "Target"), HookClass::back));
        front.getField(TARGET).set(null, back.getDeclaredConstructor().newInstance());
    }

    private static void front(ClassBuilder type) {
        type.withFlags(ACC_PUBLIC | ACC_ABSTRACT).withField(TARGET, TYPE, ACC_PUBLIC | ACC_STATIC);
        extend(type, CD_Object);
        METHODS.forEach((name, signature) -> type.withMethod(
                        name + "0", signature, ACC_PROTECTED | ACC_ABSTRACT, _ -> {})
                .withMethodBody(
                        name,
                        signature,
                        ACC_PUBLIC | ACC_STATIC,
                        code -> loadArguments(code.getstatic(TYPE, TARGET, TYPE), signature)
                                .invokevirtual(TYPE, name + "0", signature)
                                .return_(TypeKind.from(signature.returnType()))));
    }

    private static void back(ClassBuilder type) {
        extend(type.withFlags(ACC_FINAL), TYPE);
        METHODS.forEach((name, signature) -> type.withMethodBody(
                name + "0",
                signature,
                ACC_PROTECTED,
                code -> loadArguments(code, signature)
                        .invokestatic(HOOKS, name, signature)
                        .return_(TypeKind.from(signature.returnType()))));
    }

    private static void extend(ClassBuilder type, ClassDesc parent) {
        type.withSuperclass(parent)
                .withMethodBody(
                        INIT_NAME,
                        MTD_void,
                        ACC_PROTECTED,
                        code -> code.aload(0)
                                .invokespecial(parent, INIT_NAME, MTD_void)
                                .return_());
    }

    static CodeBuilder loadArguments(CodeBuilder code, MethodTypeDesc signature) {
        for (int i = 0; i < signature.parameterCount(); i++) {
            code.loadLocal(TypeKind.from(signature.parameterType(i)), code.parameterSlot(i));
        }
        return code;
    }
}

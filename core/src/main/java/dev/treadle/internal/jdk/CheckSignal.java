package dev.treadle.internal.jdk;

import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_PRIVATE;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.ACC_VOLATILE;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.Annotation;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Opcode;
import java.lang.classfile.attribute.RuntimeVisibleAnnotationsAttribute;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.VarHandle;
import java.util.function.IntConsumer;

/**
 * What a woven check reads, and what it then calls. The check is a class generated into {@code java.lang}, the one
 * package that every class loader and module can see:
 *
 * <pre>{@code
 * public static void check() { if (raised != 0) handler.accept(0); }
 * }</pre>
 *
 * Each copy of Treadle in the JVM shares that class, and chains its handler to the one before. The handler is no
 * {@code Runnable} because tracing agents add code to those, which loads classes, through code that has checks in it.
 */
public final class CheckSignal {
    /** The class whose static {@code void check()} woven code calls. */
    public static final ClassDesc OWNER = ClassDesc.of("java.lang.TreadleCheck");

    public static final String METHOD = "check";

    private static final ClassDesc CONSUMER = ClassDesc.of("java.util.function.IntConsumer");
    private static final VarHandle RAISED;
    private static final VarHandle HANDLER;

    static {
        try {
            Class<?> check = JavaBase.defineOnce(JavaBase.lookup(), "java.lang.TreadleCheck", checkClass());
            Lookup lookup = JavaBase.lookupIn(check);
            RAISED = lookup.findStaticVarHandle(check, "raised", int.class);
            HANDLER = lookup.findStaticVarHandle(check, "handler", IntConsumer.class);
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    private CheckSignal() {}

    /** Has every check, on any thread, call {@code handler} while the signal is up. Comes before the first raise. */
    public static void listen(IntConsumer handler) {
        IntConsumer earlier;
        do {
            earlier = (IntConsumer) HANDLER.getVolatile();
        } while (!HANDLER.compareAndSet(earlier, earlier == null ? handler : new Both(earlier, handler)));
    }

    /** Sends checks down their slow path, until a matching {@link #lower}. */
    public static void raise() {
        var _ = (int) RAISED.getAndAdd(1);
    }

    public static void lower() {
        var _ = (int) RAISED.getAndAdd(-1);
    }

    private record Both(IntConsumer first, IntConsumer second) implements IntConsumer {
        @Override
        public void accept(int unused) {
            first.accept(unused);
            second.accept(unused);
        }
    }

    private static byte[] checkClass() {
        return ClassFile.of()
                .build(
                        OWNER,
                        type -> type.withFlags(ACC_PUBLIC | ACC_FINAL)
                                .withField("raised", CD_int, ACC_PRIVATE | ACC_STATIC | ACC_VOLATILE)
                                .withField("handler", CONSUMER, ACC_PRIVATE | ACC_STATIC | ACC_VOLATILE)
                                .withMethod(
                                        METHOD,
                                        MTD_void,
                                        ACC_PUBLIC | ACC_STATIC,
                                        method -> method.with(RuntimeVisibleAnnotationsAttribute.of(
                                                        hint("ForceInline"), hint("Hidden")))
                                                .withCode(CheckSignal::checkBody)));
    }

    private static void checkBody(CodeBuilder code) {
        code.getstatic(OWNER, "raised", CD_int)
                .ifThen(
                        Opcode.IFNE,
                        raised -> raised.getstatic(OWNER, "handler", CONSUMER)
                                .iconst_0()
                                .invokeinterface(CONSUMER, "accept", MethodTypeDesc.of(ConstantDescs.CD_void, CD_int)))
                .return_();
    }

    private static Annotation hint(String name) {
        return Annotation.of(ClassDesc.of("jdk.internal.vm.annotation." + name));
    }
}

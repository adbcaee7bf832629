package dev.treadle.internal.jdk;

import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_PRIVATE;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.ACC_VOLATILE;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.Annotation;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Opcode;
import java.lang.classfile.attribute.RuntimeVisibleAnnotationsAttribute;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/**
 * What a woven check reads, and what it then calls. The check is a class generated into {@code java.lang}, the one
 * package that every class loader and module can see:
 *
 * <pre>{@code
 * public static void check() { if (raised != 0) answer(); }
 * private static void answer() { handler.accept(0); }
 * }</pre>
 *
 * Each copy of Treadle in the JVM shares that class, and chains its handler to the one before. The handler is no
 * {@code Runnable} because tracing agents add code to those, which loads classes, through code that has checks in it.
 */
public final class CheckSignal {
    /** The class whose static methods woven code calls. */
    public static final ClassDesc OWNER = ClassDesc.of("java.lang.TreadleCheck");

    /** Reads a volatile field, which the compiler cannot hoist out of a loop. */
    public static final String IN_LOOP = "check";

    /** Reads a plain field, which costs less: it orders nothing, and checks that are inlined together merge. */
    public static final String BEFORE_CALL = "checkCall";

    private static final ClassDesc CONSUMER = ClassDesc.of("java.util.function.IntConsumer");
    private static final VarHandle RAISED;
    private static final VarHandle RAISED_FOR_CALLS;
    private static final VarHandle HANDLER;

    static {
        try {
            Class<?> check = JavaBase.defineOnce(JavaBase.lookup(), "java.lang.TreadleCheck", checkClass());
            Lookup lookup = JavaBase.lookupIn(check);
            RAISED = lookup.findStaticVarHandle(check, "raised", int.class);
            RAISED_FOR_CALLS = lookup.findStaticVarHandle(check, "raisedForCalls", int.class);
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
        add(1);
    }

    public static void lower() {
        add(-1);
    }

    private static void add(int change) {
        var _ = (int) RAISED.getAndAdd(change);
        var _ = (int) RAISED_FOR_CALLS.getAndAdd(change);
    }

    private record Both(IntConsumer first, IntConsumer second) implements IntConsumer {
        @Override
        public void accept(int unused) {
            first.accept(unused);
            second.accept(unused);
        }
    }

    private static byte[] checkClass() {
        return ClassFile.of().build(OWNER, type -> {
            type.withFlags(ACC_PUBLIC | ACC_FINAL)
                    .withField("raised", CD_int, ACC_PRIVATE | ACC_STATIC | ACC_VOLATILE)
                    .withField("raisedForCalls", CD_int, ACC_PRIVATE | ACC_STATIC)
                    .withField("handler", CONSUMER, ACC_PRIVATE | ACC_STATIC | ACC_VOLATILE);
            method(type, IN_LOOP, ACC_PUBLIC, "ForceInline", code -> check(code, "raised"));
            method(type, BEFORE_CALL, ACC_PUBLIC, "ForceInline", code -> check(code, "raisedForCalls"));
            // Inlined, the handler would bloat every woven method, and add its stack probes to their entries.
            method(type, "answer", ACC_PRIVATE, "DontInline", CheckSignal::answer);
        });
    }

    private static void method(
            ClassBuilder type, String name, int access, String inlining, Consumer<CodeBuilder> body) {
        var hints = RuntimeVisibleAnnotationsAttribute.of(hint(inlining), hint("Hidden"));
        type.withMethod(
                name,
                MTD_void,
                access | ACC_STATIC,
                method -> method.with(hints).withCode(body));
    }

    private static void check(CodeBuilder code, String field) {
        code.getstatic(OWNER, field, CD_int)
                .ifThen(Opcode.IFNE, raised -> raised.invokestatic(OWNER, "answer", MTD_void))
                .return_();
    }

    private static void answer(CodeBuilder code) {
        code.getstatic(OWNER, "handler", CONSUMER)
                .iconst_0()
                .invokeinterface(CONSUMER, "accept", MethodTypeDesc.of(ConstantDescs.CD_void, CD_int))
                .return_();
    }

    private static Annotation hint(String name) {
        return Annotation.of(ClassDesc.of("jdk.internal.vm.annotation." + name));
    }
}

package dev.treadle.internal.jdk;

import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Opcode;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.List;

/** Generates two classes for {@code sun.nio.ch}, whose methods cannot be overridden from outside it. */
final class PollerClasses {
    static final String WRAPPER = "sun.nio.ch.TreadlePoller";
    static final String PROVIDER = "sun.nio.ch.TreadlePollerProvider";

    private static final ClassDesc POLLER = ClassDesc.of("sun.nio.ch.Poller");
    private static final ClassDesc JDK_PROVIDER = ClassDesc.of("sun.nio.ch.DefaultPollerProvider");
    private static final ClassDesc MODE = ClassDesc.of("sun.nio.ch.Poller$Mode");
    private static final ClassDesc OFFER = ClassDesc.of("java.util.function.IntPredicate");
    private static final ClassDesc WRAP = ClassDesc.of("java.util.function.UnaryOperator");

    private PollerClasses() {}

    /**
     * Returns a poller that passes each call to {@code original}, but for those that a predicate takes:
     *
     * <pre>{@code
     * void implRegister(int fd) { if (!begin.test(fd)) original.implRegister(fd); }
     * void implDeregister(int fd, boolean polled) { if (!end.test(fd)) original.implDeregister(fd, polled); }
     * }</pre>
     */
    static byte[] wrapper() {
        ClassDesc self = ClassDesc.of(WRAPPER);
        return ClassFile.of().build(self, type -> {
            holder(type, self, POLLER, List.of("original", "begin", "end"), POLLER, OFFER, OFFER);
            offered(type, self, "implRegister", MethodTypeDesc.of(CD_void, CD_int), "begin");
            offered(type, self, "implDeregister", MethodTypeDesc.of(CD_void, CD_int, CD_boolean), "end");
            passedOn(type, self, "poll", MethodTypeDesc.of(CD_int, CD_int));
            passedOn(type, self, "fdVal", MethodTypeDesc.of(CD_int));
        });
    }

    /**
     * Returns the JDK's provider, but wrapping its pollers, and asking for platform threads to run them: sub-pollers
     * would inherit the scheduler of whichever goroutine first waits for a socket.
     */
    static byte[] provider() {
        ClassDesc self = ClassDesc.of(PROVIDER);
        MethodTypeDesc givesPoller = MethodTypeDesc.of(POLLER, CD_boolean);
        List<String> kinds = List.of("readPoller", "writePoller");
        return ClassFile.of().build(self, type -> {
            holder(type, self, JDK_PROVIDER, kinds, WRAP, WRAP);
            type.withMethodBody(
                    "defaultPollerMode",
                    MethodTypeDesc.of(MODE),
                    0,
                    code -> code.getstatic(MODE, "SYSTEM_THREADS", MODE).areturn());
            for (String kind : kinds) {
                type.withMethodBody(
                        kind,
                        givesPoller,
                        0,
                        code -> code.aload(0)
                                .getfield(self, kind, WRAP)
                                .aload(0)
                                .iload(1)
                                .invokespecial(JDK_PROVIDER, kind, givesPoller)
                                .invokeinterface(WRAP, "apply", MethodTypeDesc.of(CD_Object, CD_Object))
                                .checkcast(POLLER)
                                .areturn());
            }
        });
    }

    /** Adds the superclass, final fields, and a constructor that takes their values. */
    private static void holder(
            ClassBuilder type, ClassDesc self, ClassDesc parent, List<String> names, ClassDesc... types) {
        type.withFlags(ACC_FINAL).withSuperclass(parent);
        for (int i = 0; i < types.length; i++) type.withField(names.get(i), types[i], ACC_FINAL);
        type.withMethodBody(INIT_NAME, MethodTypeDesc.of(CD_void, types), 0, code -> {
            code.aload(0).invokespecial(parent, INIT_NAME, MTD_void);
            for (int i = 0; i < types.length; i++) code.aload(0).aload(i + 1).putfield(self, names.get(i), types[i]);
            code.return_();
        });
    }

    private static void offered(ClassBuilder type, ClassDesc self, String name, MethodTypeDesc shape, String taker) {
        type.withMethodBody(
                name,
                shape,
                0,
                code -> code.aload(0)
                        .getfield(self, taker, OFFER)
                        .iload(1)
                        .invokeinterface(OFFER, "test", MethodTypeDesc.of(CD_boolean, CD_int))
                        .ifThen(Opcode.IFEQ, declined -> callOriginal(declined, self, name, shape))
                        .return_());
    }

    private static void passedOn(ClassBuilder type, ClassDesc self, String name, MethodTypeDesc shape) {
        type.withMethodBody(name, shape, 0, code -> {
            callOriginal(code, self, name, shape);
            code.ireturn();
        });
    }

    private static void callOriginal(CodeBuilder code, ClassDesc self, String name, MethodTypeDesc shape) {
        code.aload(0).getfield(self, "original", POLLER);
        for (int i = 1; i <= shape.parameterCount(); i++) code.iload(i);
        code.invokevirtual(POLLER, name, shape);
    }
}

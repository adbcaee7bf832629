package dev.treadle.internal.jdk;

import static dev.treadle.internal.jdk.JdkPatches.HOOKS;
import static dev.treadle.internal.jdk.JdkPatches.THREAD;
import static dev.treadle.internal.jdk.JdkPatches.THREAD_GROUP;
import static java.lang.constant.ConstantDescs.CD_long;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.constant.MethodTypeDesc;
import java.util.List;

/**
 * Lets a goroutine stand in for the JVM's main thread. A platform thread inherits daemon status and group from its
 * creator, and every virtual thread is a daemon in the group {@code VirtualThreads}. Its priority is main's already.
 */
public final class MainGoroutine extends Patch {
    public MainGoroutine() {
        // Thread keeps both in this small class, which is far quicker to retransform than Thread itself.
        super("java.lang.Thread$FieldHolder", "<init>");
    }

    /**
     * Has the platform threads that the caller creates from now on default to non-daemon, in the group {@code main}.
     * Without the agent it does nothing.
     */
    public static void mark() {
        if (!JdkPatches.isInstalled()) return;
        try {
            JdkPatches.hook("mainId", long.class)
                    .setVolatile(Thread.currentThread().threadId());
            JdkPatches.install(List.of(new MainGoroutine()));
        } catch (Exception e) {
            throw JavaBase.mismatch(e);
        }
    }

    @Override
    protected boolean replace(CodeBuilder code, CodeElement element) {
        if (!(element instanceof FieldInstruction store && store.opcode() == Opcode.PUTFIELD)) return false;
        boolean daemon = store.name().equalsString("daemon");
        if (!daemon && !store.name().equalsString("group")) return false;
        Label unchanged = code.newLabel();
        code.invokestatic(THREAD, "currentThread", MethodTypeDesc.of(THREAD))
                .invokevirtual(THREAD, "threadId", MethodTypeDesc.of(CD_long))
                .getstatic(HOOKS, "mainId", CD_long)
                .lcmp()
                .ifne(unchanged);
        if (daemon) {
            code.pop().iconst_0();
        } else {
            code.dup()
                    .invokestatic(THREAD, "virtualThreadGroup", MethodTypeDesc.of(THREAD_GROUP))
                    .if_acmpne(unchanged)
                    .pop()
                    .getstatic(HOOKS, "mainGroup", THREAD_GROUP);
        }
        code.labelBinding(unchanged).with(store);
        return true;
    }
}

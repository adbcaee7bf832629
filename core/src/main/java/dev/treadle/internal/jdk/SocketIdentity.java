package dev.treadle.internal.jdk;

import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_void;

import java.io.FileDescriptor;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Tells which socket a thread is about to wait for. The JDK gives its pollers only the number, which may have been closed
 * and reused. Under the agent, {@code Socket} and {@code ServerSocket} leave their descriptor as the thread's blocker:
 *
 * <pre>{@code
 * LockSupport.setCurrentBlocker(fd);
 * Poller.poll(fdVal(fd), event, nanos, this::isOpen);
 * }</pre>
 *
 * Both wait to read only after a call has found nothing, as edge-triggered events need.
 */
public final class SocketIdentity extends Patch {
    public SocketIdentity() {
        super("sun.nio.ch.NioSocketImpl", "park");
    }

    /** Called once in each wait, by the thread that waits. Returns null if the socket is not known. */
    static @Nullable FileDescriptor take() {
        if (!(LockSupport.getBlocker(Thread.currentThread()) instanceof FileDescriptor socket)) return null;
        LockSupport.setCurrentBlocker(null);
        return socket;
    }

    @Override
    protected boolean replace(CodeBuilder code, CodeElement element) {
        if (!(element instanceof InvokeInstruction call
                && call.owner().name().equalsString("sun/nio/ch/Poller")
                && call.name().equalsString("poll"))) return false;
        ClassDesc support = ClassDesc.of(LockSupport.class.getName());
        code.aload(1)
                .invokestatic(support, "setCurrentBlocker", MethodTypeDesc.of(CD_void, CD_Object))
                .with(call);
        return true;
    }
}

package dev.treadle.internal.jdk;

import static java.lang.constant.ConstantDescs.CD_boolean;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.MethodTypeDesc;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * Keeps {@code SynchronousQueue}, {@code LinkedTransferQueue} and {@code Exchanger} from spinning for a partner that waits for the
 * spinner's own P. They ask whether the carrier has queued work, which the JDK knows only of its own. Now they ask Treadle too.
 */
public final class SpinHint extends Patch {
    private static final String HOOK = "hasQueuedWork";

    private SpinHint(String className, String method) {
        super(className, method);
    }

    public static List<Patch> patches() {
        return List.of(
                new SpinHint("java.util.concurrent.LinkedTransferQueue$DualNode", "await"),
                new SpinHint("java.util.concurrent.Exchanger", "xchg"));
    }

    /** The question is asked on the thread that would spin. */
    public static void answerWith(BooleanSupplier hasQueuedWork) {
        try {
            JdkPatches.hook(HOOK, BooleanSupplier.class).setVolatile(hasQueuedWork);
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    @Override
    protected boolean replace(CodeBuilder code, CodeElement element) {
        if (!(element instanceof InvokeInstruction call && call.name().equalsString("hasKnownQueuedWork")))
            return false;
        code.with(call)
                .invokestatic(JdkPatches.HOOKS, HOOK, MethodTypeDesc.of(CD_boolean))
                .ior();
        return true;
    }
}

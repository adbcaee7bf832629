package dev.treadle.internal.kit;

import static dev.treadle.internal.kit.HookClass.call;
import static java.lang.constant.ConstantDescs.CD_Throwable;
import static java.lang.constant.ConstantDescs.CLASS_INIT_NAME;
import static java.lang.constant.ConstantDescs.INIT_NAME;

import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.attribute.StackMapFrameInfo;
import java.lang.classfile.attribute.StackMapFrameInfo.ObjectVerificationTypeInfo;
import java.lang.classfile.attribute.StackMapTableAttribute;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.MethodHandleEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.DynamicCallSiteDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.reflect.AccessFlag;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites one class. Its calls for the time and the current thread go to {@link Hooks}. If it is under test it also
 * gets a hook before each {@link AccessSite}, and one in each loop, at which a test that spins gives way or is stopped.
 * Suspending that test instead could stop it inside a class loader or a logger, whose lock the next test needs.
 */
final class CodeRewriter {
    /** The owner of each static method that has a hook of the same name and type. */
    private static final Map<String, String> REDIRECTED = Map.of(
            "nanoTime", "java/lang/System",
            "currentTimeMillis", "java/lang/System",
            "currentThread", "java/lang/Thread",
            "onSpinWait", "java/lang/Thread");

    /** A hook adds no branch, so the stack maps still hold. Computing new ones would have to look up other classes. */
    private static final ClassFile CLASS_FILE =
            ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS, ClassFile.ShortJumpsOption.FAIL_ON_SHORT_JUMPS);

    private final ClassModel type;
    private final ClassIndex index;

    CodeRewriter(ClassLoader loader, ClassModel type) {
        this.type = type;
        this.index = new ClassIndex(loader, type);
    }

    static ClassModel parse(byte[] bytes) {
        return CLASS_FILE.parse(bytes);
    }

    static boolean mayNeedRedirects(ClassModel type) {
        for (PoolEntry entry : type.constantPool()) {
            if (entry instanceof MemberRefEntry member
                    && REDIRECTED.containsKey(member.name().stringValue())) return true;
        }
        return false;
    }

    /** Returns a library's class, which gets only the redirected calls. */
    byte[] redirect() {
        return rewrite(null);
    }

    /** Returns a class under test, or throws {@link IllegalArgumentException} if a method would get too large. */
    byte[] explore(boolean inProject) {
        return rewrite(new AccessFinder(index, type.thisClass().asInternalName(), inProject));
    }

    private byte[] rewrite(@Nullable AccessFinder finder) {
        return CLASS_FILE.transformClass(type, (builder, member) -> {
            if (!(member instanceof MethodModel method) || method.methodName().equalsString("$jacocoInit")) {
                builder.with(member);
                return;
            }
            builder.transformMethod(method, (target, element) -> {
                if (element instanceof CodeModel body) target.withCode(code -> rewrite(method, body, code, finder));
                else target.with(element);
            });
        });
    }

    private void rewrite(MethodModel method, CodeModel body, CodeBuilder code, @Nullable AccessFinder finder) {
        List<StackMapFrameInfo> frames = new ArrayList<>();
        body.findAttribute(Attributes.stackMapTable()).ifPresent(maps -> frames.addAll(maps.entries()));
        if (finder == null) {
            for (CodeElement element : body) copy(element, code);
        } else if (method.methodName().equalsString(CLASS_INIT_NAME)) {
            frames.add(bracketInitializer(body, code));
        } else {
            addHooks(method, body, code, finder);
        }
        if (!frames.isEmpty()) code.with(StackMapTableAttribute.of(frames));
    }

    private void addHooks(MethodModel method, CodeModel body, CodeBuilder code, AccessFinder finder) {
        if (method.flags().has(AccessFlag.SYNCHRONIZED)) announce(finder.methodEntry(), code);
        boolean inConstructor = method.methodName().equalsString(INIT_NAME);
        Set<Label> passed = new HashSet<>();
        for (CodeElement element : body) {
            if (element instanceof LabelTarget target) passed.add(target.label());
            if (element instanceof BranchInstruction branch && passed.contains(branch.target())) call(code, "loop");
            AccessSite site = finder.siteOf(element, inConstructor);
            if (site != null) announce(site, code);
            copy(element, code);
        }
    }

    /** An initializer runs for one seed only, so what it calls must not count. Returns the new handler's frame. */
    private StackMapFrameInfo bracketInitializer(CodeModel body, CodeBuilder code) {
        Label start = call(code.iconst_1(), "initializer").newBoundLabel();
        for (CodeElement element : body) {
            if (element instanceof ReturnInstruction) call(code.iconst_m1(), "initializer");
            if (element instanceof BranchInstruction) call(code, "loop");
            copy(element, code);
        }
        Label handler = code.newBoundLabel();
        call(code.iconst_m1(), "initializer").athrow().exceptionCatchAll(start, handler, handler);
        return StackMapFrameInfo.of(handler, List.of(), List.of(ObjectVerificationTypeInfo.of(CD_Throwable)));
    }

    private static void announce(AccessSite site, CodeBuilder code) {
        call(code.loadConstant(AccessSite.numberOf(site)), "access");
    }

    private void copy(CodeElement element, CodeBuilder code) {
        switch (element) {
            case InvokeInstruction call
            when call.opcode() == Opcode.INVOKESTATIC && isRedirected(call.method()) ->
                call(code, call.name().stringValue());
            case InvokeDynamicInstruction link when refersToRedirected(link) -> code.invokedynamic(redirected(link));
            default -> code.with(element);
        }
    }

    private boolean isRedirected(MemberRefEntry method) {
        String owner = REDIRECTED.get(method.name().stringValue());
        return owner != null && owner.equals(index.find(method).owner());
    }

    /** Finds a method reference such as {@code System::nanoTime}. A serializable one must keep its target. */
    private boolean refersToRedirected(InvokeDynamicInstruction link) {
        var bootstrap = link.invokedynamic().bootstrap();
        return bootstrap.bootstrapMethod().reference().name().equalsString("metafactory")
                && bootstrap.arguments().size() > 1
                && bootstrap.arguments().get(1) instanceof MethodHandleEntry target
                && isRedirected(target.reference());
    }

    private static DynamicCallSiteDesc redirected(InvokeDynamicInstruction link) {
        ConstantDesc[] arguments = link.bootstrapArgs().toArray(ConstantDesc[]::new);
        var target = (DirectMethodHandleDesc) arguments[1];
        arguments[1] = MethodHandleDesc.ofMethod(
                DirectMethodHandleDesc.Kind.STATIC, HookClass.TYPE, target.methodName(), target.invocationType());
        return link.invokedynamic().asSymbol().withArgs(arguments);
    }
}

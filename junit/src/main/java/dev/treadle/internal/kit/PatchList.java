package dev.treadle.internal.kit;

import static dev.treadle.internal.kit.HookClass.call;

import dev.treadle.internal.jdk.Patch;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.MethodModel;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Collects patches that call {@link Hooks}. Methods are selected by a regular expression, for their name with or without
 * the descriptor. Calls are selected by one for {@code Owner.method}.
 */
final class PatchList {
    final List<Patch> patches = new ArrayList<>();

    /** Writes code at the start of the methods. */
    void first(String className, String methods, Consumer<CodeBuilder> prologue) {
        patches.add(new KitPatch(className, methods, named(methods)) {
            @Override
            protected boolean prepend(CodeBuilder code) {
                prologue.accept(code);
                return true;
            }
        });
    }

    /** Writes code before each return of the methods. */
    void last(String className, String methods, Consumer<CodeBuilder> epilogue) {
        replace(className, methods, ReturnInstruction.class::isInstance, (code, exit) -> {
            epilogue.accept(code);
            code.with(exit);
        });
    }

    /** Passes the results of some calls, anywhere in the class, through a hook. */
    void mapResults(String className, String calls, String hook) {
        replaceCalls(className, calls, (code, original) -> call(code.with(original), hook));
    }

    void replaceCalls(String className, String calls, BiConsumer<CodeBuilder, CodeElement> replacement) {
        replace(className, ".*", isCall(calls), replacement);
    }

    void replace(
            String className,
            String methods,
            Predicate<CodeElement> target,
            BiConsumer<CodeBuilder, CodeElement> replacement) {
        Predicate<MethodModel> hasTarget = method ->
                method.code().stream().anyMatch(body -> body.elementStream().anyMatch(target));
        patches.add(new KitPatch(className, methods, named(methods).and(hasTarget)) {
            @Override
            protected boolean replace(CodeBuilder code, CodeElement element) {
                if (!target.test(element)) return false;
                replacement.accept(code, element);
                return true;
            }
        });
    }

    static Predicate<CodeElement> isCall(String calls) {
        Predicate<String> matches = Pattern.compile(".*/(" + calls + ")").asMatchPredicate();
        return element -> element instanceof InvokeInstruction call
                && calls.contains(call.name().stringValue())
                && matches.test(call.owner().asInternalName() + "." + call.name());
    }

    private static Predicate<MethodModel> named(String methods) {
        Predicate<String> matches = Pattern.compile(methods).asMatchPredicate();
        return method -> {
            String name = method.methodName().stringValue();
            return matches.test(name) || matches.test(name + method.methodType());
        };
    }

    private abstract static class KitPatch extends Patch {
        private final Predicate<MethodModel> selection;

        KitPatch(String className, String methods, Predicate<MethodModel> selection) {
            super(className, methods);
            this.selection = selection;
        }

        @Override
        protected boolean selects(MethodModel candidate) {
            return selection.test(candidate);
        }

        @Override
        protected String hooksClass() {
            return HookClass.NAME;
        }
    }
}

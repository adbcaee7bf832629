package dev.treadle.junit;

import dev.treadle.internal.kit.UnclaimedPools;
import java.lang.reflect.Constructor;
import org.junit.jupiter.api.TestInstance.Lifecycle;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/** Makes the pools in a test's fields that test's own, though its instance is created before its bubble. */
final class ConstructorWatch implements InvocationInterceptor {
    @Override
    public <T> T interceptTestClassConstructor(
            Invocation<T> invocation, ReflectiveInvocationContext<Constructor<T>> constructor, ExtensionContext context)
            throws Throwable {
        var _ = BubbleCarrier.prepareJvm();
        boolean shared = context.getTestInstanceLifecycle().orElse(Lifecycle.PER_METHOD) == Lifecycle.PER_CLASS;
        return shared ? invocation.proceed() : UnclaimedPools.collectFrom(invocation::proceed);
    }
}

/* Runs a script that calls back into C, which calls the script's function `inner`. */
#include <Python.h>

__attribute__((noipa)) static PyObject *host_callback(PyObject *self, PyObject *function)
{
	PyObject *result = PyObject_CallNoArgs(function);

	(void)self;
	/* Keeps the call from becoming a jump. */
	__asm__ volatile("");
	return result;
}

__attribute__((noipa)) static int run_script(const char *script)
{
	static PyMethodDef method = { "host", host_callback, METH_O, NULL };

	Py_Initialize();
	PyDict_SetItemString(PyEval_GetBuiltins(), "host", PyCFunction_New(&method, NULL));
	return PyRun_SimpleString(script) != 0;
}

int main(int argc, char **argv)
{
	return argc != 2 || run_script(argv[1]);
}

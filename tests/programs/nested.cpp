/* gcc describes the member of a local class inside the function that defines the class. */
int main()
{
    struct Local {
        static int inner()
        {
            return 0;
        }
    };
    return Local::inner();
}
